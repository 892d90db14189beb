"""Designs that the tests of several parts use."""

COUNTER = """package p
block counter(clk: clock, rst: bits[1], step: bits[1], n: bits[4]) {
  #![reset(port="rst", asynchronous=false, active_low=false)]
  reg count(bits[4], reset_value=7)
  rst: bits[1] = input_port(name=rst)
  step: bits[1] = input_port(name=step)
  now: bits[4] = register_read(register=count)
  one: bits[4] = literal(value=1)
  more: bits[4] = add(now, one)
  stored: () = register_write(more, register=count, load_enable=step, reset=rst)
  n: () = output_port(now, name=n)
}
top block delayed(clk: clock, rst: bits[1], step: bits[1], n: bits[4], late: bits[4]) {
  #![reset(port="rst", asynchronous=false, active_low=false)]
  reg held(bits[4])
  instantiation inner(block=counter, kind=block)
  rst: bits[1] = input_port(name=rst)
  step: bits[1] = input_port(name=step)
  got: bits[4] = instantiation_output(instantiation=inner, port_name=n)
  a: () = instantiation_input(rst, instantiation=inner, port_name=rst)
  b: () = instantiation_input(step, instantiation=inner, port_name=step)
  stored: () = register_write(got, register=held)
  before: bits[4] = register_read(register=held)
  n: () = output_port(got, name=n)
  late: () = output_port(before, name=late)
}
"""

FOREIGN = '''package p
#[ffi_proto("""code_template: "swapper {fn} (.a({x.0}), .b({x.1}), .y({return}))"
delay_ps: 70
""")]
fn outside(x: (bits[4], bits[4])) -> bits[8] {
  a: bits[4] = tuple_index(x, index=0)
  b: bits[4] = tuple_index(x, index=1)
  ret y: bits[8] = concat(b, a)
}
fn caller(x: (bits[4], bits[4])) -> bits[8] {
  ret y: bits[8] = invoke(x, to_apply=outside)
}
block holder(x: (bits[4], bits[4]), out: bits[8]) {
  instantiation it(foreign_function=outside, kind=extern)
  x: (bits[4], bits[4]) = input_port(name=x)
  fed: () = instantiation_input(x, instantiation=it, port_name=x)
  y: bits[8] = instantiation_output(instantiation=it, port_name=return)
  out: () = output_port(y, name=out)
}
'''
