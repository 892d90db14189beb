module {
  func.func @main(%arg0: tensor<1x1x8xi8>) -> (tensor<1x1x4xi8>, tensor<1xi32>) {
    %0 = "tosa.const"() <{value = dense<[[[-39, -7, 28, -7], [21, -24, 1, 47], [-33, 41, 0, 43], [5, -37, 4, 7], [-30, 40, -60, -59], [-13, 59, 14, -6], [-52, -42, 41, 36], [-31, 57, -31, 28]]]> : tensor<1x8x4xi8>}> : () -> tensor<1x8x4xi8>
    %1 = tosa.matmul %arg0, %0 {quantization_info = #tosa.matmul_quant<a_zp = -3, b_zp = 0>} : (tensor<1x1x8xi8>, tensor<1x8x4xi8>) -> tensor<1x1x4xi32>
    %2 = "tosa.const"() <{value = dense<[[[-814, -6, 612, 678]]]> : tensor<1x1x4xi32>}> : () -> tensor<1x1x4xi32>
    %3 = tosa.add %1, %2 : (tensor<1x1x4xi32>, tensor<1x1x4xi32>) -> tensor<1x1x4xi32>
    %4 = tosa.rescale %3 {double_round = false, input_zp = 0 : i32, multiplier = array<i32: 1518500250>, output_zp = -10 : i32, per_channel = false, scale32 = true, shift = array<i8: 38>} : (tensor<1x1x4xi32>) -> tensor<1x1x4xi8>
    %5 = tosa.clamp %4 {max_fp = 0.000000e+00 : f32, max_int = 120 : i64, min_fp = 0.000000e+00 : f32, min_int = -100 : i64} : (tensor<1x1x4xi8>) -> tensor<1x1x4xi8>
    %6 = tosa.reshape %5 {new_shape = array<i64: 1, 4>} : (tensor<1x1x4xi8>) -> tensor<1x4xi8>
    %7 = tosa.argmax %6 {axis = 1 : i32} : (tensor<1x4xi8>) -> tensor<1xi32>
    return %5, %7 : tensor<1x1x4xi8>, tensor<1xi32>
  }
}
