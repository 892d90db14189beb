// Runs program.hex on SERV or PicoRV32, and prints each transfer on the bus with its cycle.
module bench;
  reg clk = 0, rst = 1, ack = 0;
  reg [31:0] memory[0:255], read_data = 0;
  wire request;
  wire [31:0] address, write_data;
  wire [3:0] lanes;
  integer cycle = 0, i;

`ifdef SERV
  wire fetch, access, writes;
  wire [31:0] pc, data_address;
  wire [3:0] selected;
  assign request = fetch | access;
  assign address = fetch ? pc : data_address;
  assign lanes = access && writes ? selected : 0;
  serv_rf_top cpu (
      .clk(clk), .i_rst(rst), .i_timer_irq(1'b0), .i_ext_rd(32'b0), .i_ext_ready(1'b0),
      .o_ibus_cyc(fetch), .o_ibus_adr(pc), .i_ibus_rdt(read_data), .i_ibus_ack(ack & fetch),
      .o_dbus_cyc(access), .o_dbus_adr(data_address), .o_dbus_dat(write_data),
      .o_dbus_sel(selected), .o_dbus_we(writes), .i_dbus_rdt(read_data), .i_dbus_ack(ack & access)
  );
`else
  picorv32 cpu (
      .clk(clk), .resetn(!rst), .mem_valid(request), .mem_ready(ack), .mem_addr(address),
      .mem_wdata(write_data), .mem_wstrb(lanes), .mem_rdata(read_data),
      .pcpi_wr(1'b0), .pcpi_rd(32'b0), .pcpi_wait(1'b0), .pcpi_ready(1'b0), .irq(32'b0)
  );
`endif

  wire [31:0] mask = {{8{lanes[3]}}, {8{lanes[2]}}, {8{lanes[1]}}, {8{lanes[0]}}};

  initial begin
    for (i = 0; i < 256; i = i + 1) memory[i] = 0;
    $readmemh("program.hex", memory, 0, 40);
    forever #1 clk = !clk;
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    rst <= cycle < 8;
    ack <= 0;
    if (!rst && request && !ack && cycle % 5 != 0) begin  // some transfers wait a cycle
      ack <= 1;
      read_data <= memory[address[9:2]];
      memory[address[9:2]] <= memory[address[9:2]] & ~mask | write_data & mask;
      $display("%0d %0d %b %0d", cycle, address, lanes, write_data & mask);
      if (address == 1020) $finish(0);
    end
    if (cycle == 100000) $finish(0);
  end
endmodule
