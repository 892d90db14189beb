// Ops that move or reduce data.
func.func @main(%arg0: tensor<1x4x2xi8>, %arg1: tensor<1x3xi32>, %arg2: tensor<1x3x2xi8>, %arg3: tensor<2x3xi32>) -> (tensor<2x6x4xi8>, tensor<1x4x2xi8>, tensor<1x2x1xi8>, tensor<2x4x4xi8>, tensor<2x1x4xi8>, tensor<1x3x2xi8>, tensor<1x4x2xi8>, tensor<1x1x2xi8>, tensor<1x1x2xi8>, tensor<2x1xi32>, tensor<1x2xi32>) {
  %v1 = "tosa.const_shape"() <{values = dense<[0, 1, 2, 0, 1, 1]> : tensor<6xindex>}> : () -> !tosa.shape<6>
  %v2 = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v3 = "tosa.pad"(%arg0, %v1, %v2) : (tensor<1x4x2xi8>, !tosa.shape<6>, tensor<1xi8>) -> tensor<2x6x4xi8>
  %v4 = "tosa.reverse"(%arg0) <{axis = 1 : i32}> : (tensor<1x4x2xi8>) -> tensor<1x4x2xi8>
  %v5 = "tosa.const_shape"() <{values = dense<[0, 1, 1]> : tensor<3xindex>}> : () -> !tosa.shape<3>
  %v6 = "tosa.const_shape"() <{values = dense<[1, 2, 1]> : tensor<3xindex>}> : () -> !tosa.shape<3>
  %v7 = "tosa.slice"(%arg0, %v5, %v6) : (tensor<1x4x2xi8>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x2x1xi8>
  %v8 = "tosa.const_shape"() <{values = dense<[2, 1, 2]> : tensor<3xindex>}> : () -> !tosa.shape<3>
  %v9 = "tosa.tile"(%arg0, %v8) : (tensor<1x4x2xi8>, !tosa.shape<3>) -> tensor<2x4x4xi8>
  %v10 = "tosa.transpose"(%arg0) <{perms = array<i32: 2, 0, 1>}> : (tensor<1x4x2xi8>) -> tensor<2x1x4xi8>
  %v11 = "tosa.gather"(%arg0, %arg1) : (tensor<1x4x2xi8>, tensor<1x3xi32>) -> tensor<1x3x2xi8>
  %v12 = "tosa.scatter"(%arg0, %arg1, %arg2) : (tensor<1x4x2xi8>, tensor<1x3xi32>, tensor<1x3x2xi8>) -> tensor<1x4x2xi8>
  %v13 = "tosa.reduce_max"(%arg0) <{axis = 1 : i32}> : (tensor<1x4x2xi8>) -> tensor<1x1x2xi8>
  %v14 = "tosa.reduce_min"(%arg0) <{axis = 1 : i32}> : (tensor<1x4x2xi8>) -> tensor<1x1x2xi8>
  %v15 = "tosa.reduce_sum"(%arg3) <{axis = 1 : i32}> : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %v16 = "tosa.argmax"(%arg0) <{axis = 1 : i32}> : (tensor<1x4x2xi8>) -> tensor<1x2xi32>
  return %v3, %v4, %v7, %v9, %v10, %v11, %v12, %v13, %v14, %v15, %v16 : tensor<2x6x4xi8>, tensor<1x4x2xi8>, tensor<1x2x1xi8>, tensor<2x4x4xi8>, tensor<2x1x4xi8>, tensor<1x3x2xi8>, tensor<1x4x2xi8>, tensor<1x1x2xi8>, tensor<1x1x2xi8>, tensor<2x1xi32>, tensor<1x2xi32>
}
