// Ticks once in PERIOD enabled cycles, as timer.ir does.
module timer #(
    parameter int PERIOD = 50
) (
    input  logic clk,
    input  logic rst,
    input  logic enable,
    output logic tick
);
  int count;

  assign tick = enable && count == PERIOD - 1;

  always_ff @(posedge clk)
    if (rst || tick) count <= 0;
    else if (enable) count <= count + 1;
endmodule
