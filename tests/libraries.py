"""Small Liberty files."""


def cell(name, area, formula, pins, delay, more=""):
    inputs = "".join(f"pin({it}) {{ direction : input; capacitance : 1; }}\n" for it in pins)
    table = f'(by_load) {{ values("{delay}, {delay + 10}"); }}'
    arc = f'timing() {{ related_pin : "A"; cell_rise{table} cell_fall{table} }}'
    output = f'pin(Y) {{ direction : output; function : "{formula}"; {arc} }}'
    return f"cell({name}) {{ area : {area}; {more}\n{inputs}{output} }}\n"


def liberty(*cells):
    template = 'lu_table_template(by_load) { variable_1 : total_output_net_capacitance; index_1("0, 10"); }'
    return f'/* cells */\nlibrary(small) {{\ntime_unit : "10ps";\n{template}\n{"".join(cells)}}}\n'


NAND = cell("nand", 4, "(A B)'", "AB", 5)
CELLS = liberty(
    NAND,
    cell("banned", 1, "!(A&B)", "AB", 1, "dont_use : true;"),
    cell("strong", 8, "!A + !B", "AB", 2),
    cell("xnor", 9, "!(A^B)", "AB", 12),
    cell("pick", 11, "(A*!S) | B S", "ABS", 15),
)
