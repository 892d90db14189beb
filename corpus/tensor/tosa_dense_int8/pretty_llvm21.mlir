module {
  func.func @main(%arg0: tensor<1x1x8xi8>) -> (tensor<1x1x4xi8>, tensor<1xi32>) {
    %0 = "tosa.const"() <{values = dense<[[[-39, -7, 28, -7], [21, -24, 1, 47], [-33, 41, 0, 43], [5, -37, 4, 7], [-30, 40, -60, -59], [-13, 59, 14, -6], [-52, -42, 41, 36], [-31, 57, -31, 28]]]> : tensor<1x8x4xi8>}> : () -> tensor<1x8x4xi8>
    %1 = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
    %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x1x8xi8>, tensor<1x8x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x4xi32>
    %4 = "tosa.const"() <{values = dense<[[[-814, -6, 612, 678]]]> : tensor<1x1x4xi32>}> : () -> tensor<1x1x4xi32>
    %5 = tosa.add %3, %4 : (tensor<1x1x4xi32>, tensor<1x1x4xi32>) -> tensor<1x1x4xi32>
    %6 = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
    %7 = "tosa.const"() <{values = dense<38> : tensor<1xi8>}> : () -> tensor<1xi8>
    %8 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %9 = "tosa.const"() <{values = dense<-10> : tensor<1xi8>}> : () -> tensor<1xi8>
    %10 = tosa.rescale %5, %6, %7, %8, %9 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = "SINGLE_ROUND", scale32 = true} : (tensor<1x1x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x4xi8>
    %11 = tosa.clamp %10 {max_val = 120 : i8, min_val = -100 : i8} : (tensor<1x1x4xi8>) -> tensor<1x1x4xi8>
    %12 = tosa.const_shape  {values = dense<[1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %13 = tosa.reshape %11, %12 : (tensor<1x1x4xi8>, !tosa.shape<2>) -> tensor<1x4xi8>
    %14 = tosa.argmax %13 {axis = 1 : i32} : (tensor<1x4xi8>) -> tensor<1xi32>
    return %11, %14 : tensor<1x1x4xi8>, tensor<1xi32>
  }
}
