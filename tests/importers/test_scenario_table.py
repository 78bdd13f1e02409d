import pytest

from ascend_sim.errors import SimError
from ascend_sim.importers.sources import read_source
from ascend_sim.operators.registry import parse_scenario

QKV = {"name": "查询", "m": 16, "n": 6144, "k": 4096, "a": "bf16"}


def read(tmp_path, text, dtype=None, encoding="utf-8"):
    (path := tmp_path / "shapes.csv").write_text(text, encoding=encoding)
    return read_source(path, None, dtype).scenarios()


@pytest.mark.parametrize(
    "text",
    [
        "name,m,n,k,dtype\n查询,16,6144,4096,bf16",
        "name,m,n,k\n查询,16,6144,4096",
        '\ufeffShapes\r\n\r\nName,M,N,K,Batch\r\n查询,16,"6,144","4,096",1\r\n,,,,\r\n',
        "name;m;n;k;a.dtype;\n查询;16;6 144;4096.0;bfloat16;",
        "name，m，n，k\n查询，１６，6144，4096",
        ",name,m,n,k,bias,Remarks\n0,查询,16,6144,4096,,checked",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text, "bf16") == [parse_scenario(QKV)]


def test_a_table_has_any_keys_of_any_operator(tmp_path):
    text = (
        "op,m,n,k,batch,b,b.transposed,schedule.l1_tile,rows,columns,dtype\n"
        ',128,256,512,4,int8,TRUE,"[128, 256, 256]",,,int8\nsoftmax,,,,,,,,8,512,float32\n'
    )
    batch = {"op": "batch_matmul", "batch": 4, "m": 128, "n": 256, "k": 512, "a": "int8"}
    batch |= {"b": {"dtype": "int8", "transposed": True}, "schedule": {"l1_tile": [128, 256, 256]}}
    softmax = {"op": "softmax", "rows": 8, "columns": 512, "dtype": "float32"}
    assert read(tmp_path, text) == [parse_scenario(batch), parse_scenario(softmax)]


def test_an_unknown_column_is_not_dropped(tmp_path):
    assert "unknown key 'layers'" in read(tmp_path, "m,n,k,layers\n1,2,3,32")[0].error


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("m,n,k\n16,6,144,64", ":2: a cell has no title.*thousands"),
        ("m;n;k\n16;6.000;64", ":2: the mark in 6.000"),
        ("m,n,k\n16,64", ":2: it has 2 cells"),
        ("m,n,k,M\n1,2,3,4", "m is given twice"),
        ("name,m,n,k\nq,1,2,3\nTotal,1,2,3", ":3: a row of totals"),
        ("m,n,k\n", "no rows"),
        ("16,64,64\n", "columns m, n and k"),
        ("name,m,n,k\n查询,1,2,3", "not UTF-8"),
    ],
)
def test_refusals(tmp_path, text, words):
    with pytest.raises(SimError, match=words):
        read(tmp_path, text, encoding="gbk")
