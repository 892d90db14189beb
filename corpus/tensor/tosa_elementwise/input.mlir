// Elementwise ops, with broadcasting, rounding shifts, zero points and a 16-bit table.
func.func @main(%arg0: tensor<2x3xi32>, %arg1: tensor<1x3xi32>, %arg2: tensor<2x3xi8>, %arg3: tensor<2x3xi16>) -> (tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi16>, tensor<1x3xi1>, tensor<2x1xi1>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi16>, tensor<2x3xi8>, tensor<2x3xi8>) {
  %v1 = "tosa.add"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v2 = "tosa.sub"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v3 = "tosa.intdiv"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v4 = "tosa.maximum"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v5 = "tosa.minimum"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v6 = "tosa.bitwise_and"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v7 = "tosa.bitwise_or"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v8 = "tosa.bitwise_xor"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v9 = "tosa.logical_left_shift"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v10 = "tosa.logical_right_shift"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v11 = "tosa.abs"(%arg0) : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %v12 = "tosa.clz"(%arg0) : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %v13 = "tosa.bitwise_not"(%arg0) : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %v14 = "tosa.identity"(%arg0) : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %v15 = "tosa.arithmetic_right_shift"(%arg0, %arg1) <{round = true}> : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v16 = "tosa.arithmetic_right_shift"(%arg0, %arg1) <{round = false}> : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v17 = "tosa.const"() <{values = dense<13> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v18 = "tosa.mul"(%arg0, %arg0, %v17) : (tensor<2x3xi32>, tensor<2x3xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  %v19 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v20 = "tosa.mul"(%arg2, %arg2, %v19) : (tensor<2x3xi8>, tensor<2x3xi8>, tensor<1xi8>) -> tensor<2x3xi32>
  %v21 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v22 = "tosa.const"() <{values = dense<20> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v23 = "tosa.negate"(%arg2, %v21, %v22) : (tensor<2x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  %v24 = "tosa.greater"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi1>
  %v25 = "tosa.equal"(%arg0, %arg1) : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi1>
  %v26 = "tosa.greater_equal"(%arg1, %arg0) : (tensor<1x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
  %v27 = "tosa.logical_and"(%v24, %v26) : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
  %v28 = "tosa.logical_or"(%v24, %v26) : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
  %v29 = "tosa.logical_xor"(%v24, %v26) : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
  %v30 = "tosa.logical_not"(%v24) : (tensor<2x3xi1>) -> tensor<2x3xi1>
  %v31 = "tosa.select"(%v24, %arg0, %arg1) : (tensor<2x3xi1>, tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %v32 = "tosa.cast"(%arg0) : (tensor<2x3xi32>) -> tensor<2x3xi8>
  %v33 = "tosa.cast"(%arg2) : (tensor<2x3xi8>) -> tensor<2x3xi1>
  %v34 = "tosa.cast"(%v24) : (tensor<2x3xi1>) -> tensor<2x3xi16>
  %v35 = "tosa.reduce_any"(%v24) <{axis = 0 : i32}> : (tensor<2x3xi1>) -> tensor<1x3xi1>
  %v36 = "tosa.reduce_all"(%v24) <{axis = 1 : i32}> : (tensor<2x3xi1>) -> tensor<2x1xi1>
  %v37 = "tosa.const"() <{values = dense<[0, 224, 449, 674, 898, 1122, 1344, 1566, 1788, 2007, 2226, 2443, 2659, 2873, 3086, 3296, 3504, 3710, 3914, 4116, 4314, 4510, 4704, 4894, 5081, 5265, 5446, 5624, 5797, 5968, 6134, 6297, 6456, 6610, 6761, 6907, 7049, 7187, 7320, 7449, 7573, 7692, 7806, 7916, 8020, 8120, 8214, 8304, 8388, 8467, 8540, 8609, 8672, 8729, 8781, 8828, 8869, 8904, 8934, 8958, 8977, 8990, 8998, 8999, 8996, 8986, 8971, 8951, 8924, 8893, 8855, 8813, 8764, 8710, 8651, 8586, 8516, 8441, 8360, 8274, 8183, 8087, 7986, 7880, 7768, 7652, 7532, 7406, 7276, 7141, 7002, 6859, 6711, 6559, 6403, 6243, 6079, 5911, 5739, 5564, 5386, 5204, 5019, 4830, 4639, 4445, 4248, 4048, 3846, 3641, 3434, 3225, 3014, 2801, 2587, 2371, 2153, 1934, 1713, 1492, 1270, 1046, 823, 598, 374, 149, -75, -300, -525, -749, -973, -1197, -1419, -1641, -1862, -2081, -2299, -2516, -2731, -2945, -3157, -3366, -3574, -3779, -3982, -4183, -4381, -4576, -4768, -4957, -5144, -5327, -5506, -5682, -5855, -6024, -6189, -6351, -6508, -6662, -6811, -6956, -7096, -7232, -7364, -7491, -7613, -7731, -7844, -7952, -8054, -8152, -8245, -8333, -8415, -8492, -8564, -8630, -8691, -8747, -8797, -8842, -8881, -8915, -8943, -8965, -8982, -8993, -8999, -8999, -8993, -8982, -8965, -8942, -8914, -8881, -8842, -8797, -8747, -8691, -8630, -8563, -8491, -8414, -8332, -8244, -8151, -8054, -7951, -7843, -7730, -7612, -7490, -7363, -7231, -7095, -6954, -6809, -6660, -6507, -6349, -6188, -6023, -5854, -5681, -5505, -5325, -5142, -4956, -4766, -4574, -4379, -4181, -3980, -3777, -3572, -3364, -3155, -2943, -2729, -2514, -2297, -2079, -1860, -1639, -1417, -1195, -971, -747, -523, -298, -73, 151, 376, 600, 825, 1048, 1272, 1494, 1715, 1936, 2155, 2372, 2589, 2803, 3016, 3227, 3436, 3643, 3848, 4050, 4250, 4447, 4641, 4832, 5020, 5205, 5387, 5566, 5741, 5912, 6080, 6244, 6404, 6560, 6712, 6860, 7003, 7143, 7277, 7407, 7533, 7653, 7769, 7881, 7987, 8088, 8184, 8275, 8361, 8441, 8517, 8587, 8652, 8711, 8765, 8813, 8856, 8893, 8925, 8951, 8971, 8986, 8996, 8999, 8998, 8990, 8977, 8958, 8934, 8904, 8868, 8827, 8781, 8729, 8671, 8608, 8540, 8466, 8387, 8303, 8214, 8119, 8019, 7915, 7805, 7691, 7572, 7448, 7319, 7186, 7048, 6906, 6760, 6609, 6454, 6296, 6133, 5966, 5796, 5622, 5445, 5264, 5080, 4892, 4702, 4509, 4313, 4114, 3912, 3709, 3502, 3294, 3084, 2871, 2657, 2441, 2224, 2006, 1786, 1565, 1342, 1120, 896, 672, 447, 222, -1, -226, -451, -676, -900, -1124, -1346, -1568, -1789, -2009, -2228, -2445, -2661, -2875, -3087, -3298, -3506, -3712, -3916, -4117, -4316, -4512, -4705, -4896, -5083, -5267, -5448, -5625, -5799, -5969, -6136, -6298, -6457, -6612, -6762, -6909, -7051, -7188, -7321, -7450, -7574, -7693, -7807, -7917, -8021, -8121, -8215, -8304, -8389, -8467, -8541, -8609, -8672, -8729, -8781, -8828, -8869, -8904, -8934, -8958, -8977, -8990, -8998, -8999, -8996, -8986, -8971, -8950, -8924, -8892, -8855, -8812, -8764, -8710, -8650, -8586, -8516, -8440, -8359, -8273, -8182, -8086, -7985, -7879, -7767, -7651, -7530, -7405, -7275, -7140, -7001, -6857, -6710, -6557, -6401, -6241, -6077, -5909, -5738, -5563, -5384, -5202, -5017, -4829, -4637, -4443, -4246, -4046, -3844, -3639, -3433, -3224, -3013, -2800, -2585, -2369, -2151, -1932, -1711, -1490, -1268, -1044, -821, -596, -372, -147, 77, 302, 527, 751, 975, 1199, 1421, 1643, 1864, 2083]> : tensor<513xi16>}> : () -> tensor<513xi16>
  %v38 = "tosa.table"(%arg3, %v37) : (tensor<2x3xi16>, tensor<513xi16>) -> tensor<2x3xi32>
  %v39 = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v40 = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v41 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v42 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v43 = "tosa.rescale"(%arg0, %v39, %v40, %v41, %v42) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, scale32 = true}> : (tensor<2x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<2x3xi32>
  %v44 = "tosa.const"() <{values = dense<23170> : tensor<1xi16>}> : () -> tensor<1xi16>
  %v45 = "tosa.const"() <{values = dense<19> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v46 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v47 = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %v48 = "tosa.rescale"(%arg0, %v44, %v45, %v46, %v47) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = false}> : (tensor<2x3xi32>, tensor<1xi16>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x3xi16>
  %v49 = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v50 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v51 = "tosa.const"() <{values = dense<-100> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v52 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v53 = "tosa.rescale"(%arg2, %v49, %v50, %v51, %v52) <{input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<2x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  %v54 = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %v55 = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v56 = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v57 = "tosa.const"() <{values = dense<-100> : tensor<1xi8>}> : () -> tensor<1xi8>
  %v58 = "tosa.rescale"(%arg2, %v54, %v55, %v56, %v57) <{input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, scale32 = true}> : (tensor<2x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  return %v1, %v2, %v3, %v4, %v5, %v6, %v7, %v8, %v9, %v10, %v11, %v12, %v13, %v14, %v15, %v16, %v18, %v20, %v23, %v24, %v25, %v26, %v27, %v28, %v29, %v30, %v31, %v32, %v33, %v34, %v35, %v36, %v38, %v43, %v48, %v53, %v58 : tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi32>, tensor<2x3xi8>, tensor<2x3xi1>, tensor<2x3xi16>, tensor<1x3xi1>, tensor<2x1xi1>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi16>, tensor<2x3xi8>, tensor<2x3xi8>
}
