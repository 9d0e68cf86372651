# The Chinese for each English text in the tables of tools/spec_tables.py. When an English text changes,
# `python -m tools.regenerate` fails until its entry here is changed too.

"Key": "配置项"
"Value": "取值"
"Default": "默认值"
"Meaning": "含义"
"The version of this file's format.": "规格文件的格式版本。"
"text": "文本"
"required": "必填"
"The operator's name, in snake_case, of at most 48 characters. The other names are derived from it.":
  "算子名称，采用 snake_case，最多 48 个字符。其他名称都由它推导。"
"The short name that selects the operator in tests/dynamic_tiling/scripts/run.sh.":
  "算子缩写，在 tests/dynamic_tiling/scripts/run.sh 中用它选择算子。"
"One line that describes the operator in its README.":
  "算子的一句话描述，写入算子的 README。"
"Which computation and which communication the kernel fuses.":
  "融合模式，即 kernel 融合哪种计算和哪种通信。"
"The NPU architecture.": "NPU 架构。"
"list: {}": "列表：{}"
"The types of A and B: fp16, bf16, both of these, or one quantised type. The example uses the first.":
  "A 和 B 的数据类型：fp16、bf16、两者都选，或单独一种量化类型。样例使用第一种。"
"The type of the result, if the inputs are quantised. Default: fp16.":
  "输入为量化类型时，结果的数据类型。默认为 fp16。"
"mapping": "映射"
"How B is stored.": "B 的存储方式。"
"nd is a row-major or column-major matrix. nz is the cube cores' own format.":
  "nd 是行主序或列主序的矩阵，nz 是 Cube 核使用的分形格式。"
"The type of B, if B is quantised and A is not. Default: the type of A.":
  "仅权重量化时 B 的数据类型。默认与 A 相同。"
"{} to {}": "{} 到 {}"
"How many elements of a quantised B share one scale along K. Default: all of them.":
  "量化的 B 沿 K 方向每多少个元素共用一个缩放系数。默认整列共用一个。"
"true or false": "true 或 false"
"Whether a quantised B has an offset for each scale.":
  "量化的 B 是否为每个缩放系数配一个 offset。"
"The scales and the bias of the dequant step. If the epilogue lacks that step, this key adds it.":
  "dequant 步骤的缩放系数和偏置。如果 epilogue 中没有该步骤，配置此项后会自动加上。"
"Whether A has a scale for each row, one scale for the whole tensor, or no scale.":
  "A 的缩放方式：每行一个系数（per-token）、整个张量一个系数（per-tensor），或不缩放。"
"Whether B has a scale for each column, or one scale for the whole tensor.":
  "B 的缩放方式：每列一个系数（per-channel），或整个张量一个系数（per-tensor）。"
"Whether an int32 bias is added to each rank's product before the product is scaled.":
  "是否在缩放之前，给每个 rank 的矩阵乘结果加上 int32 偏置。"
"a step or a statement": "步骤或语句"
"The steps and statements that run on each row of A, before the row is sent or multiplied.":
  "在通信和矩阵乘之前，作用于 A 的每一行的步骤和语句。"
"The steps and statements that run on the result, in order, in fp32. int8 and int4 inputs need dequant first.":
  "作用于结果的步骤和语句，按顺序以 fp32 计算。输入为 int8 或 int4 时，第一项必须是 dequant。"
"mapping with names that you choose": "映射，键名自定"
"The float arguments that the operator takes at run time, each with its default value.":
  "算子在运行时接收的浮点参数及其默认值。"
"The values of the prologue or the epilogue that the operator outputs in addition to d.":
  "除 d 之外，还要输出 prologue 或 epilogue 中的哪些值。"
"Changes the type of a tensor, or declares a tensor of your own.":
  "修改张量的数据类型，或声明自定义张量。"
"The tensor's type. Default: the type of the product. uint8 is for packed bytes in a hand-written example.":
  "张量的数据类型。默认与矩阵乘结果相同。uint8 用于手写样例中按字节打包的张量。"
"The shape of a tensor of your own on each rank. Each side is a formula of m, n, k and ranks.":
  "自定义张量在每个 rank 上的形状。每一维是关于 m、n、k 和 ranks 的表达式。"
"Whether a tensor of your own is an output.":
  "自定义张量是否为输出。"
"A Python file with your NumPy reference, for maths that statements cannot express.":
  "存放 NumPy 参考实现的 Python 文件，用于语句无法表达的计算。"
"Further conditions that m, n, k and ranks must meet.":
  "m、n、k 和 ranks 必须满足的其他约束。"
"The tile sizes. Each is compiled separately. If the spec has comm, the example uses only the first.":
  "tile 尺寸，每种尺寸单独编译。配置了 comm 时，样例只使用第一种。"
"The rows of the L1 tile. The harness selects a tile by this value.":
  "L1 tile 的行数。测试框架根据该值选择 tile。"
"The columns of the L1 tile.": "L1 tile 的列数。"
"The length of the L1 tile along K.": "L1 tile 在 K 方向的长度。"
"The length of the L0 tile along K. Default: 64, or k if k is smaller.":
  "L0 tile 在 K 方向的长度。默认取 64 和 k 中较小的一个。"
"The layouts of A and B to compile: n is row-major and t is column-major. The example uses the first.":
  "需要编译的 A、B 排布：n 为行主序，t 为列主序。样例使用第一种。"
"How the ranks' results are summed: ordered adds in fp32 in rank order, and atomic allows any order.":
  "各 rank 结果的累加方式：ordered 按 rank 顺序以 fp32 累加，atomic 允许任意顺序。"
"How an AllToAll divides its data: rows only moves rows, and columns exchanges rows for columns.":
  "AllToAll 的切分方式：rows 只交换行，columns 在按行切分与按列切分之间转换。"
"The engine that moves the rows of allgather_matmul between the ranks.":
  "allgather_matmul 在 rank 之间搬运数据所用的引擎。"
"The type in which the ranks send their products, if the pattern sums them.":
  "在需要求和的模式中，各 rank 发送矩阵乘结果时使用的数据类型。"
"Whether allgather_matmul also outputs the gathered A.":
  "allgather_matmul 是否同时输出 AllGather 之后的 A。"
"The number of experts on each rank in the example, if the pattern has experts.":
  "在带专家的模式中，样例里每个 rank 的专家数。"
"The number of experts for each token. The kernel then takes expert_ids, and no token tables. Default: 2 for moe_ffn.":
  "每个 token 选择的专家数。配置后 kernel 以 expert_ids 为输入，不再需要 token 表。moe_ffn 默认为 2。"
"The most rows that one rank's experts accept. It is a number, or a formula of m, ranks, experts and top_k.":
  "单个 rank 上所有专家最多接收的总行数。可以是数字，也可以是关于 m、ranks、experts 和 top_k 的表达式。"
"How token counts are passed: split gives each rank two tables, and whole gives all ranks the same table.":
  "token 数的传入方式：split 表示每个 rank 各有两张表，whole 表示所有 rank 使用同一张表。"
"A fixed communication tiling. Without this key, the example chooses a tiling for each problem.":
  "固定的通信 tiling。不配置时，样例按问题规模选择 tiling。"
"commInterval: the size of a round, in tiles for each core or in rows of tiles for each peer.":
  "commInterval（通信间隔）：一轮的大小，单位是每个核的 tile 数，或每个对端的 tile 行数。"
"commTileM: the number of rows that one copy holds in UB. It must be even. Default: 64, or fewer if 64 rows do not fit.":
  "commTileM：单次搬运在 UB 中存放的行数，必须为偶数。默认为 64，放不下时自动减小。"
"commBlockM: the number of rows that a core moves as one task. Default: the largest divisor of 64 that divides the m of every tile.":
  "commBlockM：一个核在一个任务中搬运的行数。默认取 64 与所有 tile 的 m 的最大公约数。"
"commDataSplit: data_split x npu_split is the number of cores that communicate.":
  "commDataSplit：data_split x npu_split 即参与通信的核数。"
"commNpuSplit: the second factor of the number of communicating cores. It must divide the number of ranks.":
  "commNpuSplit：参与通信的核数的另一个因子，必须能整除 rank 数。"
"What `verify` and the example's run.sh test.":
  "`verify` 和样例的 run.sh 的测试范围。"
"The numbers of ranks on which `verify` runs the operator.":
  "`verify` 运行算子时使用的各种 rank 数。"
"The shapes in the example's test_shapes.csv. `verify` runs them in addition to its default cases.":
  "写入样例 test_shapes.csv 的形状。`verify` 在默认用例之外也会运行它们。"
"The problem's M.": "问题规模 M。"
"The problem's N.": "问题规模 N。"
"The problem's K. It is required if the pattern has a matmul.":
  "问题规模 K。含矩阵乘的模式必须填写。"
"0 to 1": "0 到 1"
"The t in |error| <= t x max(1, |expected|). Default: `verify` derives the tolerance.":
  "|误差| <= t x max(1, |期望值|) 中的 t。默认由 `verify` 推导容差。"
"The data file of each tensor, such as a: x_{rank}.bin, if a hand-written host class uses other names.":
  "各张量的数据文件名，如 a: x_{rank}.bin。用于手写的 Host 类使用了其他文件名的情况。"
"If this is false, `verify` runs a hand-written example only through its main.cpp.":
  "为 false 时，`verify` 只通过 main.cpp 运行手写样例。"
"Tuned tilings, each for a range of M. `bench --save` and `estimate --save` write them.":
  "调优得到的 tiling，每条适用于一段 M。由 `bench --save` 和 `estimate --save` 写入。"
"The entry applies to every M from min_m up to m. Default: m / 2 + 1.":
  "该条目适用于从 min_m 到 m 的所有 M。默认为 m / 2 + 1。"
"The number of ranks.": "rank 数。"
"The input type. Default: the first item of dtypes.":
  "输入的数据类型。默认取 dtypes 的第一项。"
"The layouts of A and B. Default: the first item of transposes.":
  "A 和 B 的排布。默认取 transposes 的第一项。"
"The m of the tile to use.": "所用 tile 的 m。"
"commTileM: the number of rows that one copy holds in UB. It must be even.":
  "commTileM：单次搬运在 UB 中存放的行数，必须为偶数。"
"commBlockM: the number of rows that a core moves as one task.":
  "commBlockM：一个核在一个任务中搬运的行数。"
"C++ names to use in place of those that are derived from `name`.":
  "自定义 C++ 名称，取代由 `name` 推导出的名称。"
"The name of the kernel class, such as AllToAllVGMMV2. The operator is registered under it.":
  "kernel 的类名，如 AllToAllVGMMV2。它同时也是算子的 Registry 名。"
"The operator's enumerator in CocCommType.":
  "算子在 CocCommType 中的枚举名。"
"The language of the generated README.": "生成的 README 使用的语言。"
"Whether to generate a PyTorch binding.": "是否生成 PyTorch 绑定。"
"Whether to add the example to run_all_examples.sh, which CATCCOS uses as its code gate.":
  "是否把样例加入 run_all_examples.sh，即 CATCCOS 的代码门禁。"
"The operator's name under torch.ops.npu, in snake_case, of at most 48 characters.":
  "算子在 torch.ops.npu 下的名称，采用 snake_case，最多 48 个字符。"
"This key is ignored, because a PTO project is not registered in the harness.":
  "PTO 工程不注册到测试框架，因此该项会被忽略。"
"pto_gemm is a GEMM on one NPU, in a project of its own.":
  "pto_gemm 表示单卡 GEMM，生成为独立的工程。"
"The NPU architecture. It must be atlas_a2, which also covers Atlas A3.":
  "NPU 架构。必须为 atlas_a2，它同样适用于 Atlas A3。"
"The fixed sizes {m, k, n}: A is m x k and B is k x n.":
  "固定的问题规模 {m, k, n}：A 为 m x k，B 为 k x n。"
"The problem's K.": "问题规模 K。"
"The largest number of cube cores that the kernel uses.":
  "kernel 最多使用的 Cube 核数。"
"The type of A and B: fp16, bf16 or int8.":
  "A 和 B 的数据类型：fp16、bf16 或 int8。"
"The type of the result: fp32 (the default), fp16 or bf16. With int8 inputs it is int32.":
  "结果的数据类型：fp32（默认）、fp16 或 bf16。输入为 int8 时结果为 int32。"
"The layouts of A and B. ND is row-major. DN is column-major: you pass the transposed matrix.":
  "A 和 B 的排布。ND 为行主序。DN 为列主序，调用时传入转置后的矩阵。"
"With ND, the operator takes a, of shape [m, k]. With DN, it takes a_dn, of shape [k, m].":
  "取 ND 时，算子的输入是形状为 [m, k] 的 a。取 DN 时，输入是形状为 [k, m] 的 a_dn。"
"With ND, the operator takes b, of shape [k, n]. With DN, it takes b_dn, of shape [n, k].":
  "取 ND 时，算子的输入是形状为 [k, n] 的 b。取 DN 时，输入是形状为 [n, k] 的 b_dn。"
"The steps that run on the result: bias, relu, or both in that order.":
  "作用于结果的步骤：bias、relu，或先 bias 后 relu。"
"The tiling values that you want to fix. The tool chooses the others.":
  "需要固定的 tiling 参数，其余参数由工具选择。"
"The rows of the output that each core computes.":
  "每个核计算的输出行数。"
"This must equal k, because K is not split between the cores.":
  "必须等于 k，因为 K 方向不做核间切分。"
"The columns of the output that each core computes.":
  "每个核计算的输出列数。"
"The M of one matmul instruction.": "单条矩阵乘指令的 M。"
"The K of one matmul instruction.": "单条矩阵乘指令的 K。"
"The N of one matmul instruction.": "单条矩阵乘指令的 N。"
"The name of the Python package. Projects in one environment need different names.":
  "Python 包名。同一环境中的各个工程必须使用不同的包名。"
"Pattern": "融合模式"
"Computes": "计算内容"
"Tensors on each rank": "每个 rank 上的张量"
"Step": "步骤"
"x * token_scale[row] * channel_scale[column], on each rank's own int32 product":
  "x * token_scale[row] * channel_scale[column]，作用于每个 rank 自己的 int32 矩阵乘结果"
"max(x, 0)": "max(x, 0)"
"x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))), the tanh approximation":
  "x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3)))，即 tanh 近似"
"x / (1 + exp(-x))": "x / (1 + exp(-x))"
"your own element-wise function of x; it starts as a clamp to [-2, 2]":
  "自定义的逐元素函数，初始实现是把 x 截断到 [-2, 2]"
"Function": "函数"
"Result": "结果"
"e to the power of x": "e 的 x 次方"
"The natural logarithm": "自然对数"
"The square root": "平方根"
"1 / sqrt(x)": "1 / sqrt(x)"
"The absolute value": "绝对值"
"The hyperbolic tangent, to within about 5e-7":
  "双曲正切，误差约在 5e-7 以内"
"1 / (1 + exp(-x))": "1 / (1 + exp(-x))"
"GELU, in its tanh approximation": "GELU 的 tanh 近似"
"x * sigmoid(x)": "x * sigmoid(x)"
"The nearest whole number; a tie goes to the even one":
  "最接近的整数，恰在中点时取偶数"
"The smaller of the two": "两者中较小的一个"
"The larger of the two": "两者中较大的一个"
"min(max(x, low), high)": "min(max(x, low), high)"
"c where the comparison holds, else d. Any of < <= > >= == !=":
  "比较成立时取 c，否则取 d。比较运算符可以是 < <= > >= == !="
"The sum of each row": "每行的和"
"The mean of each row": "每行的均值"
"The largest value of each row": "每行的最大值"
"The first half of each row": "每行的前一半"
"The second half of each row": "每行的后一半"
