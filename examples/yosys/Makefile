# From IR to an iCE40 netlist, with the flags that XLS's opt_main and codegen_main take.
IR ?= ../mac_unit.ir
TOP ?= mac_unit
OUT ?= build

$(OUT)/$(TOP).json: $(OUT)/$(TOP).v
	yosys -q -p 'synth_ice40 -top $(TOP) -json $@; tee -o $(OUT)/cells.txt stat' $<

$(OUT)/$(TOP).v: $(OUT)/$(TOP).opt.ir
	xopt codegen $< --target=fpga --generator=pipeline --pipeline_stages=3 --reset=rst \
	    --input_valid_signal=in_valid --output_valid_signal=out_valid --use_system_verilog=false \
	    --output_verilog_path=$@ --output_signature_path=$(OUT)/$(TOP).sig.textproto

$(OUT)/$(TOP).opt.ir: $(IR)
	mkdir -p $(OUT)
	xopt opt $< --top=$(TOP) --target=fpga --output_path=$@
