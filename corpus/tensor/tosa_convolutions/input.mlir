// Each kind of convolution and pooling, with zero points.
func.func @main(%arg0: tensor<1x3x3x2xi8>) -> (tensor<1x2x2x2xi32>, tensor<1x2x2x4xi32>, tensor<1x5x6x1xi32>, tensor<1x2x2x2x1xi32>, tensor<1x2x2x2xi8>, tensor<1x2x2x2xi8>) {
  %v1 = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v2 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v3 = "tosa.const"() <{values = dense<[[[[-26, -11], [53, -17]], [[-1, -95], [56, -44]]], [[[3, 9], [-69, -53]], [[-12, -80], [74, -31]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
  %v4 = "tosa.const"() <{values = dense<[12]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v5 = "tosa.conv2d"(%arg0, %v3, %v4, %v1, %v2) <{acc_type = i32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 2>}> : (tensor<1x3x3x2xi8>, tensor<2x2x2x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi32>
  %v6 = "tosa.const"() <{values = dense<[[[[-71, 92], [-6, -100]], [[-31, -32], [-53, 53]]], [[[96, 37], [-63, 12]], [[-8, 32], [67, 75]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
  %v7 = "tosa.const"() <{values = dense<[60, 36, -10, 9]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %v8 = "tosa.depthwise_conv2d"(%arg0, %v6, %v7, %v1, %v2) <{acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 2, 1>}> : (tensor<1x3x3x2xi8>, tensor<2x2x2x2xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x4xi32>
  %v9 = "tosa.const"() <{values = dense<[[[[-65, 12], [2, 33], [-7, -36]], [[2, 33], [-62, 23], [-30, 57]]]]> : tensor<1x2x3x2xi8>}> : () -> tensor<1x2x3x2xi8>
  %v10 = "tosa.const"() <{values = dense<[18]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v11 = "tosa.transpose_conv2d"(%arg0, %v9, %v10, %v1, %v2) <{acc_type = i32, out_pad = array<i64: -1, 0, 0, 1>, stride = array<i64: 2, 1>}> : (tensor<1x3x3x2xi8>, tensor<1x2x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x6x1xi32>
  %v12 = "tosa.const_shape"() <{values = dense<[1, 3, 3, 2, 1]> : tensor<5xindex>}> : () -> !tosa.shape<5>
  %v13 = "tosa.reshape"(%arg0, %v12) : (tensor<1x3x3x2xi8>, !tosa.shape<5>) -> tensor<1x3x3x2x1xi8>
  %v14 = "tosa.const"() <{values = dense<[[[[[-4], [-93]], [[-95], [-53]]], [[[7], [-5]], [[71], [-75]]]]]> : tensor<1x2x2x2x1xi8>}> : () -> tensor<1x2x2x2x1xi8>
  %v15 = "tosa.const"() <{values = dense<[28]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v16 = "tosa.conv3d"(%v13, %v14, %v15, %v1, %v2) <{acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 1, 0>, stride = array<i64: 1, 1, 1>}> : (tensor<1x3x3x2x1xi8>, tensor<1x2x2x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2x1xi32>
  %v17 = "tosa.avg_pool2d"(%arg0, %v1, %v2) <{acc_type = i32, kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 2>}> : (tensor<1x3x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi8>
  %v18 = "tosa.max_pool2d"(%arg0) <{kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 2>}> : (tensor<1x3x3x2xi8>) -> tensor<1x2x2x2xi8>
  return %v5, %v8, %v11, %v16, %v17, %v18 : tensor<1x2x2x2xi32>, tensor<1x2x2x4xi32>, tensor<1x5x6x1xi32>, tensor<1x2x2x2x1xi32>, tensor<1x2x2x2xi8>, tensor<1x2x2x2xi8>
}
