import pytest

from scaffold.errors import BadInput
from scaffold.spec.shapes import MAX_BYTES, read_shapes

CLEAN = "M,K,N,Transpose A,Transpose B\n128,64,256,0,1\n300,72,40,1,0\n"
EXPECTED = [(128, 256, 64, False, True), (300, 40, 72, True, False)]


def read(tmp_path, content):
    path = tmp_path / "shapes.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_shapes(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "，"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("128,64,256", "1.28E+02,6.4e1,2.560000e+02"),
        CLEAN.replace(",", ";").replace("128;64;256;0;1", "1,28E+02;64,0000;256.;0,000;1,0E+00"),
        CLEAN.replace("128,64", '="128",\'64'),
        CLEAN.replace("\n128", '\n# 7B,"qkv\n128'),
        'label,M,K,N,TA,TB\n"two\nlines",128,64,256,0,1\n13" "wide,300,72,40,1,0\n',
        ("测试形状，第一批\n\n" + CLEAN).encode("gbk"),
        'layer,transB,n,"m",k,trans_a\n"up, fused",TRUE,256,128.0,64,0\n# later\ndown,0,40,300,72,1\n',
    ],
)
def test_every_spelling_gives_the_same_rows(tmp_path, content):
    assert [row[:5] for row in read(tmp_path, content)] == EXPECTED


@pytest.mark.parametrize("cell", ["4.096E+03", "4.096e3", "40960E-1", '"4,096"', "4 096", "4096.000", '"4,096.00"'])
def test_a_number_as_a_spreadsheet_saves_it(tmp_path, cell):
    assert [row.m for row in read(tmp_path, f"M,K,N\n{cell},2,3\n")] == [4096]


def test_the_short_header_means_no_transposes(tmp_path):
    (row,) = read(tmp_path, "title\nM,K,N\n\n1,2,3")
    assert (row[:5], row.where.line) == ((1, 3, 2, False, False), 4)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("128,64,256\n", None, "No line names the columns"),
        ("M,K,N\n", 1, "no rows"),
        ("M,K,N,M\n1,2,3,4\n", 1, "Two columns are headed M"),
        ("M,K,N,Transposed\n1,2,3,1\n", 1, "'Transposed' is not understood"),
        ("M,K,N\n1,2\n", 2, "2 cells under 3 headings"),
        ("M,K,N\n4,096,2,3\n", 2, "4 cells under 3 headings"),
        ("M;K;N\n1.000;2;3\n", 2, "M is '1.000'"),
        ("M,K,N\n1,2,3\n1,0,3\n", 3, "K is '0'"),
        ("M,K,N\n1,2,4294967296\n", 2, "N is '4294967296'"),
        ("M,K,N,Transpose A\n1,2,3,2\n", 2, "Transpose A is '2'"),
        ("M,K,N\n#REF!,2,3\n4,5,6\n", 2, "M is '#REF!'"),
        ('M,K,N,label\n1,2,3,"7B qkv\n4096,5,6,ffn\n7,8,9,x\n', 2, "quote"),
        ('M,K,N,label\n1,2,3,"7B qkv\n4096,5,6,ffn\n7,8,9,"x"\n', 2, "quote"),
        ('label,M,K,N\n"7B,1,2,3\nffn",4,5,6\n', 2, "quote"),
        ('M,K,N\n1,2,3\n4,5,"6', 3, "quote"),
        ('M,K,N\n"40\n96",2,3\n', 2, "M is '40"),
        ("M,K,N\n4.0965E+03,2,3\n", 2, "M is '4.0965E+03'"),
        ("M,K,N\n1e999,2,3\n", 2, "M is '1e999'"),
        ("M,K,N\n10³,2,3\n", 2, "M is '10³'"),
        ("M;K;N\n4,096;2;3\n", 2, "M is '4,096'"),
        (b"PK\3\4\0\0", None, "not a text file"),
        pytest.param("M,K,N\n" + "1,2,3\n" * (MAX_BYTES // 6), None, "larger than", id="too large"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(tmp_path, content, line, cause):
    with pytest.raises(BadInput) as caught:
        read(tmp_path, content)
    (problem,) = caught.value.problems
    assert problem.where.line == line
    assert cause in problem.cause


@pytest.mark.parametrize(
    "content",
    [
        '"model, layer",M,K,N,EP\nqkv,16,24,32,8\n',
        '"model\nname, layer",M,K,N,EP\nqkv,16,24,32,8\n',
        '"a,M,K,N,b";M;K;N\nqkv;16;24;32\n',
        "l,M,K,N\n#1 qkv,16,24,32\n# later, perhaps\n",
        'l,M,K,N\n"#1, qkv",16,24,32\n',
        "M,K,N\n# 1,2,3\n#4,5,6\n16,24,32\n",
    ],
)
def test_labels_neither_shift_nor_hide_a_row(tmp_path, content):
    assert [(row.m, row.k, row.n) for row in read(tmp_path, content)] == [(16, 24, 32)]


def test_a_mistyped_row_with_a_label_like_a_comment_is_refused(tmp_path):
    with pytest.raises(BadInput, match="K is 'x'"):
        read(tmp_path, "l,M,K,N\n#1 qkv,1,x,3\nffn,4,5,6\n")
