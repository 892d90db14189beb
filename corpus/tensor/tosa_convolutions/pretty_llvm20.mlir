module {
  func.func @main(%arg0: tensor<1x3x3x2xi8>) -> (tensor<1x2x2x2xi32>, tensor<1x2x2x4xi32>, tensor<1x5x6x1xi32>, tensor<1x2x2x2x1xi32>, tensor<1x2x2x2xi8>, tensor<1x2x2x2xi8>) {
    %0 = "tosa.const"() <{value = dense<[[[[-26, -11], [53, -17]], [[-1, -95], [56, -44]]], [[[3, 9], [-69, -53]], [[-12, -80], [74, -31]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
    %1 = "tosa.const"() <{value = dense<12> : tensor<1xi32>}> : () -> tensor<1xi32>
    %2 = tosa.conv2d %arg0, %0, %1 {acc_type = i32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 0, 0, 1>, quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>, stride = array<i64: 1, 2>} : (tensor<1x3x3x2xi8>, tensor<2x2x2x2xi8>, tensor<1xi32>) -> tensor<1x2x2x2xi32>
    %3 = "tosa.const"() <{value = dense<[[[[-71, 92], [-6, -100]], [[-31, -32], [-53, 53]]], [[[96, 37], [-63, 12]], [[-8, 32], [67, 75]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
    %4 = "tosa.const"() <{value = dense<[60, 36, -10, 9]> : tensor<4xi32>}> : () -> tensor<4xi32>
    %5 = tosa.depthwise_conv2d %arg0, %3, %4 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>, quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>, stride = array<i64: 2, 1>} : (tensor<1x3x3x2xi8>, tensor<2x2x2x2xi8>, tensor<4xi32>) -> tensor<1x2x2x4xi32>
    %6 = "tosa.const"() <{value = dense<[[[[-65, 12], [2, 33], [-7, -36]], [[2, 33], [-62, 23], [-30, 57]]]]> : tensor<1x2x3x2xi8>}> : () -> tensor<1x2x3x2xi8>
    %7 = "tosa.const"() <{value = dense<18> : tensor<1xi32>}> : () -> tensor<1xi32>
    %8 = tosa.transpose_conv2d %arg0, %6, %7 {acc_type = i32, out_pad = array<i64: -1, 0, 0, 1>, out_shape = array<i64: 1, 5, 6, 1>, quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>, stride = array<i64: 2, 1>} : (tensor<1x3x3x2xi8>, tensor<1x2x3x2xi8>, tensor<1xi32>) -> tensor<1x5x6x1xi32>
    %9 = tosa.reshape %arg0 {new_shape = array<i64: 1, 3, 3, 2, 1>} : (tensor<1x3x3x2xi8>) -> tensor<1x3x3x2x1xi8>
    %10 = "tosa.const"() <{value = dense<[[[[[-4], [-93]], [[-95], [-53]]], [[[7], [-5]], [[71], [-75]]]]]> : tensor<1x2x2x2x1xi8>}> : () -> tensor<1x2x2x2x1xi8>
    %11 = "tosa.const"() <{value = dense<28> : tensor<1xi32>}> : () -> tensor<1xi32>
    %12 = tosa.conv3d %9, %10, %11 {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 1, 0>, quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = 3>, stride = array<i64: 1, 1, 1>} : (tensor<1x3x3x2x1xi8>, tensor<1x2x2x2x1xi8>, tensor<1xi32>) -> tensor<1x2x2x2x1xi32>
    %13 = tosa.avg_pool2d %arg0 {acc_type = i32, kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, quantization_info = #tosa.unary_quant<input_zp = -9, output_zp = 3>, stride = array<i64: 1, 2>} : (tensor<1x3x3x2xi8>) -> tensor<1x2x2x2xi8>
    %14 = tosa.max_pool2d %arg0 {kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 2>} : (tensor<1x3x3x2xi8>) -> tensor<1x2x2x2xi8>
    return %2, %5, %8, %12, %13, %14 : tensor<1x2x2x2xi32>, tensor<1x2x2x4xi32>, tensor<1x5x6x1xi32>, tensor<1x2x2x2x1xi32>, tensor<1x2x2x2xi8>, tensor<1x2x2x2xi8>
  }
}
