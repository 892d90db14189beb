module {
  func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<1x3xi32>, %arg2: tensor<2x3xi8>, %arg3: tensor<2x3xi16>) -> (tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi16>, tensor<1x3xi1>, tensor<2x1xi1>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi16>, tensor<2x3xi8>, tensor<2x3xi8>) {
    %0 = tosa.add %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %1 = tosa.sub %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %2 = tosa.int_div %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %3 = tosa.maximum %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %4 = tosa.minimum %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %5 = tosa.bitwise_and %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %6 = tosa.bitwise_or %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %7 = tosa.bitwise_xor %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %8 = tosa.logical_left_shift %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %9 = tosa.logical_right_shift %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %10 = tosa.abs %arg0 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %11 = tosa.clz %arg0 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %12 = tosa.bitwise_not %arg0 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %13 = tosa.identity %arg0 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %14 = tosa.arithmetic_right_shift %arg0, %arg1 {round = true} : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %15 = tosa.arithmetic_right_shift %arg0, %arg1 {round = false} : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %16 = "tosa.const"() <{value = dense<13> : tensor<1xi8>}> : () -> tensor<1xi8>
    %17 = tosa.mul %arg0, %arg0, %16 : (tensor<2x3xi32>, tensor<2x3xi32>, tensor<1xi8>) -> tensor<2x3xi32>
    %18 = "tosa.const"() <{value = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %19 = tosa.mul %arg2, %arg2, %18 : (tensor<2x3xi8>, tensor<2x3xi8>, tensor<1xi8>) -> tensor<2x3xi32>
    %20 = tosa.negate %arg2 {quantization_info = #tosa.unary_quant<input_zp = -7, output_zp = 20>} : (tensor<2x3xi8>) -> tensor<2x3xi8>
    %21 = tosa.greater %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi1>
    %22 = tosa.equal %arg0, %arg1 : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi1>
    %23 = tosa.greater_equal %arg1, %arg0 : (tensor<1x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %24 = tosa.logical_and %21, %23 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %25 = tosa.logical_or %21, %23 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %26 = tosa.logical_xor %21, %23 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %27 = tosa.logical_not %21 : (tensor<2x3xi1>) -> tensor<2x3xi1>
    %28 = tosa.select %21, %arg0, %arg1 : (tensor<2x3xi1>, tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
    %29 = tosa.cast %arg0 : (tensor<2x3xi32>) -> tensor<2x3xi8>
    %30 = tosa.cast %arg2 : (tensor<2x3xi8>) -> tensor<2x3xi1>
    %31 = tosa.cast %21 : (tensor<2x3xi1>) -> tensor<2x3xi16>
    %32 = tosa.reduce_any %21 {axis = 0 : i32} : (tensor<2x3xi1>) -> tensor<1x3xi1>
    %33 = tosa.reduce_all %21 {axis = 1 : i32} : (tensor<2x3xi1>) -> tensor<2x1xi1>
    %34 = "tosa.const"() <{value = dense<"0x0000E000C101A2028203620440051E06FC06D707B2088B09630A390B0E0CE00CB00D7E0E4A0F1410DA109E1160121E13D91391144615F815A5165017F61799183819D219691AFB1A891B131C981C191D951D0C1E7E1EEC1E541FB81F16207020C42013215C21A121E02119224D227C22A522C822E622FE2211231E232623272324231A230B23F722DC22BD2297226D223C220622CB218A214421F920A8205220F71F971F321FC81E581EE41D6C1DEE1C6C1CE51B5A1BCB1A371A9F1903196318BF1717176B16BC150A1554149B13DE121F125D119810D00F060F390E6A0D990CC60BF10A1B0A430969088E07B106D405F60416043703560276019500B5FFD4FEF3FD13FD33FC53FB75FA97F9BAF8DFF705F72CF655F57FF4ABF3DAF20AF23DF172F0A9EFE3EE20EE60EDA3ECE8EB31EB7EEACEE921E978E8D3E731E794E6FAE565E5D4E448E4C0E33CE3BDE243E2CDE15CE1F0E08AE028E0CBDF73DF21DFD4DE8CDE4ADE0DDED5DDA3DD76DD4FDD2DDD11DDFBDCEADCDFDCD9DCD9DCDFDCEADCFBDC12DD2EDD4FDD76DDA3DDD5DD0DDE4ADE8DDED5DE22DF74DFCCDF29E08AE0F1E05DE1CEE144E2BEE23DE3C1E349E4D6E467E5FCE595E633E7D4E779E822E9CFE97FEA33EBEAEBA4EC62ED22EEE5EEABEF74F03FF10CF2DCF2ADF381F457F52EF607F7E1F7BCF899F977FA55FB35FC15FDF5FDD6FEB7FF97007801580239031804F804D605B30690076B0844091D0AF30AC80B9B0C6C0D3B0E080FD20F9A105F112112E0129C1355140B15BE156D161817C01764180419A019381ACC1A5B1BE71B6D1CEF1C6D1DE51D591EC91E331F981FF81F5320A920F92045218B21CC2107223D226D229822BD22DD22F7220B231A232423272326231E231123FE22E622C822A4227B224D221922DF21A0215C211221C3206F201620B71F531FEB1E7D1E0B1E941D181D971C121C881BFA1A681AD11936199818F5174E17A416F61545159014D8131C135E129D11D9101210480F7D0EAE0DDE0C0C0C370B610A8909B008D607FA061D063E0560048003A002BF01DE00FFFF1EFF3DFE5CFD7CFC9CFBBEFAE0F903F927F84CF773F69BF5C5F4F1F31EF34EF280F1B4F0EBEF24EF60EE9FEDE0EC25EC6DEBB8EA07EA59E9AFE808E866E7C7E62CE696E503E575E4ECE367E3E6E26AE2F3E181E113E1ABE047E0E9DF90DF3BDFEDDEA3DE5FDE20DEE7DDB3DD84DD5BDD38DD1ADD02DDEFDCE2DCDADCD9DCDCDCE6DCF5DC0ADD24DD44DD69DD94DDC4DDFADD36DE76DEBCDE08DF59DFAFDF0AE06AE0CFE039E1A9E11DE296E213E395E31CE4A7E437E5CAE563E6FFE69FE743E8EBE896E945EAF8EAAEEB67EC23EDE3EDA5EE6AEF32F0FCF0C9F197F268F33BF410F5E7F5BFF699F774F851F92EFA0CFBECFBCBFCACFD8CFE6DFF4D002E010F02EF02CF03AF048D056B0648072308"> : tensor<513xi16>}> : () -> tensor<513xi16>
    %35 = tosa.table %arg3, %34 : (tensor<2x3xi16>, tensor<513xi16>) -> tensor<2x3xi32>
    %36 = tosa.rescale %arg0 {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1518500250>, output_zp = 0 : i32, per_channel = false, scale32 = true, shift = array<i8: 32>} : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %37 = tosa.rescale %arg0 {double_round = false, input_zp = 0 : i32, multiplier = array<i32: 23170>, output_zp = 0 : i32, per_channel = false, scale32 = false, shift = array<i8: 19>} : (tensor<2x3xi32>) -> tensor<2x3xi16>
    %38 = tosa.rescale %arg2 {double_round = false, input_unsigned = true, input_zp = 156 : i32, multiplier = array<i32: 1518500250>, output_zp = 3 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (tensor<2x3xi8>) -> tensor<2x3xi8>
    %39 = tosa.rescale %arg2 {double_round = false, input_zp = 4 : i32, multiplier = array<i32: 1518500250>, output_unsigned = true, output_zp = 156 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (tensor<2x3xi8>) -> tensor<2x3xi8>
    return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %17, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %35, %36, %37, %38, %39 : tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi16>, tensor<1x3xi1>, tensor<2x1xi1>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi16>, tensor<2x3xi8>, tensor<2x3xi8>
  }
}
