module {
  func.func @main(%arg0: tensor<1x4x2xi8>, %arg1: tensor<1x3xi32>, %arg2: tensor<1x3x2xi8>, %arg3: tensor<2x3xi32>) -> (tensor<2x6x4xi8>, tensor<1x4x2xi8>, tensor<1x2x1xi8>, tensor<2x4x4xi8>, tensor<2x1x4xi8>, tensor<1x3x2xi8>, tensor<1x4x2xi8>, tensor<1x1x2xi8>, tensor<1x1x2xi8>, tensor<2x1xi32>, tensor<1x2xi32>) {
    %0 = tosa.const_shape  {value = dense<[0, 1, 2, 0, 1, 1]> : tensor<6xindex>} : () -> !tosa.shape<6>
    %1 = tosa.pad %arg0, %0 {quantization_info = #tosa.pad_quant<input_zp = 5>} : (tensor<1x4x2xi8>, !tosa.shape<6>) -> tensor<2x6x4xi8>
    %2 = tosa.reverse %arg0 {axis = 1 : i32} : (tensor<1x4x2xi8>) -> tensor<1x4x2xi8>
    %3 = tosa.slice %arg0 {size = array<i64: 1, 2, 1>, start = array<i64: 0, 1, 1>} : (tensor<1x4x2xi8>) -> tensor<1x2x1xi8>
    %4 = tosa.const_shape  {value = dense<[2, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %5 = tosa.tile %arg0, %4 : (tensor<1x4x2xi8>, !tosa.shape<3>) -> tensor<2x4x4xi8>
    %6 = "tosa.const"() <{value = dense<[2, 0, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
    %7 = tosa.transpose %arg0, %6 : (tensor<1x4x2xi8>, tensor<3xi32>) -> tensor<2x1x4xi8>
    %8 = tosa.gather %arg0, %arg1 : (tensor<1x4x2xi8>, tensor<1x3xi32>) -> tensor<1x3x2xi8>
    %9 = tosa.scatter %arg0, %arg1, %arg2 : (tensor<1x4x2xi8>, tensor<1x3xi32>, tensor<1x3x2xi8>) -> tensor<1x4x2xi8>
    %10 = tosa.reduce_max %arg0 {axis = 1 : i32} : (tensor<1x4x2xi8>) -> tensor<1x1x2xi8>
    %11 = tosa.reduce_min %arg0 {axis = 1 : i32} : (tensor<1x4x2xi8>) -> tensor<1x1x2xi8>
    %12 = tosa.reduce_sum %arg3 {axis = 1 : i32} : (tensor<2x3xi32>) -> tensor<2x1xi32>
    %13 = tosa.argmax %arg0 {axis = 1 : i32} : (tensor<1x4x2xi8>) -> tensor<1x2xi32>
    return %1, %2, %3, %5, %7, %8, %9, %10, %11, %12, %13 : tensor<2x6x4xi8>, tensor<1x4x2xi8>, tensor<1x2x1xi8>, tensor<2x4x4xi8>, tensor<2x1x4xi8>, tensor<1x3x2xi8>, tensor<1x4x2xi8>, tensor<1x1x2xi8>, tensor<1x1x2xi8>, tensor<2x1xi32>, tensor<1x2xi32>
  }
}
