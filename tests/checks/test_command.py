"""tritonir-check: what it reads, and what it writes."""

import gzip
import json
import shutil
from html.parser import HTMLParser

import pytest
import zstandard

import tritonir
from tritonir.cli.check import main
from tritonir.cli.run import main as run

SOURCE = """def fill(out, n):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, 0.0)
"""
IR = """module {
  tt.func public @fill(%out: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("out"), %n: i32 loc("n")) {
    %size = arith.constant 1024 : i32
    %zero = arith.constant dense<0.0> : tensor<1024xf32>
    %id = tt.get_program_id x : i32
    %first = arith.muli %id, %size : i32 loc("fill.py":2:10)
    %lanes = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32>
    %firsts = tt.splat %first : i32 -> tensor<1024xi32>
    %at = arith.addi %firsts, %lanes : tensor<1024xi32> loc("fill.py":2:10)
    %base = tt.splat %out : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
    %to = tt.addptr %base, %at : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
    tt.store %to, %zero : tensor<1024x!tt.ptr<f32>> loc("fill.py":3:5)
    tt.return
  }
}
"""  # noqa: E501
SHORT = {
    "grid": [2],
    "args": {"n": 2000, "BLOCK": 1024, "out": {"buffer": {"dtype": "f32", "elements": 2000}}},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"fill.py": SOURCE, "fill.ttir": IR, "short.json": json.dumps(SHORT)}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def check(capsys):
    def command(*arguments):
        return main([*map(str, arguments)]), *capsys.readouterr()

    return command


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_an_error_quotes_the_python_and_fails(check):
    status, out, _ = check("fill.ttir", "--launch", "short.json")
    assert status == 1
    assert out.splitlines()[:4] == [
        "fill.py:3:5: error: this store reaches element 2,000 of `out`, which has 2,000"
        " [out-of-bounds]",
        "    tl.store(out + at, 0.0)",
        "    ^",
        "note: in program (1, 0, 0), lane [976]; 48 lanes there do so",
    ]
    assert out.endswith("checked 1 kernel: 1 error, 0 warnings, 0 notes\n")


def test_a_warning_passes_and_what_needs_a_launch_is_undecided(check):
    status, out, err = check("fill.ttir", "--format", "jsonl")
    (record,) = records(out)
    assert status == 0 and "undecided: out-of-bounds 1 of 1, race 1 of 1" in err
    assert (record["rule"], record["severity"], record["function"]) == (
        "overflow",
        "warning",
        "fill",
    )
    assert record["source"] == {"file": "fill.py", "line": 2, "column": 10}
    assert record["witness"] == {"buffer": "out", "elements": 2**31, "bytes": 2**33}


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("# tritonir: ignore", 0),
        ("#tritonir:ignore[race, out-of-bounds]", 0),
        ("# tritonir: ignore[race]", 1),
    ],
)
def test_a_comment_silences_a_line(check, folder, comment, status):
    (folder / "fill.py").write_text(f"{SOURCE.rstrip()}  {comment}\n")
    assert check("fill.ttir", "--launch", "short.json")[0] == status


def test_select_ignore_and_explain(check):
    launched = "fill.ttir", "--launch", "short.json"
    assert check(*launched, "--ignore", "race,out-of-bounds")[0] == 0
    assert check(*launched, "--select", "performance")[0] == 0
    assert check(*launched, "--select", "race", "--select", "out-of-bounds")[0] == 1
    status, _, err = check(*launched, "--select", "overflw")
    assert status == 2 and "did you mean 'overflow'" in err
    assert check("--explain", "race")[1].startswith("race: Two programs")
    assert check()[0] == 2


def test_a_baseline_survives_new_lines_above_but_hides_no_new_finding(check, folder):
    check("fill.ttir", "--format", "jsonl", "-o", "known.jsonl")
    (folder / "fill.py").write_text("\n" + SOURCE)
    (folder / "fill.ttir").write_text(IR.replace('":3:', '":4:').replace('":2:', '":3:'))
    assert "0 warnings, 0 notes; 1 silenced" in check("fill.ttir", "--baseline", "known.jsonl")[1]
    assert check("fill.ttir", "--baseline", "known.jsonl", "--launch", "short.json")[0] == 1
    status, _, err = check("fill.ttir", "--baseline", "fill.py")
    assert status == 1 and "fill.py:2: error: this is not a finding" in err


def test_sarif(check):
    (log,) = json.loads(check("fill.ttir", "--launch", "short.json", "--format", "sarif")[1])[
        "runs"
    ]
    (result,) = log["results"]
    assert result["ruleId"] in [rule["id"] for rule in log["tool"]["driver"]["rules"]]
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "fill.py"},
        "region": {"startLine": 3, "startColumn": 5},
    }


def tags_of(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_the_page_keeps_text_as_text_and_links_to_the_viewer(check, folder, testdata):
    (folder / "fill.py").write_text(SOURCE.replace("1024)", "1024)  # </pre><img src=x>"))
    (folder / "fill.ttir").write_text(IR.replace('loc("out")', 'loc("`<img src=y>")'))
    page = check("fill.ttir", testdata / "attention.ttgir", "--format", "html")[1]
    tags = tags_of(page)
    assert "&lt;img src=x&gt;" in page and "img" not in [tag for tag, _ in tags]
    links = {own["href"] for tag, own in tags if tag == "a"}
    views = {f"#view={own['data-view']}" for _, own in tags if "data-view" in own}
    assert "#view=kernel-0.slow" in links and {link.split("&")[0] for link in links} <= views


def cache_entry(cache, key, ir=IR, metadata='{"triton_version": "3.9.0"}'):
    (cache / key).mkdir(parents=True)
    for name, text in {"fill.ttir": ir, "fill.json": metadata, "__grp__fill.json": "{}"}.items():
        if text is not None:
            (cache / key / name).write_text(text)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cache_is_one_finding_for_all_variants_and_damage_is_skipped(check, folder, jobs):
    for number in range(16):
        cache_entry(folder / "cache", f"good{number}", IR.replace("1024", str(2 << number)))
    cache_entry(folder / "cache", "cut", IR[:400])
    cache_entry(folder / "cache", "empty", "")
    cache_entry(folder / "cache", "metadata", metadata='{"triton')
    cache_entry(folder / "cache", "binary", None)
    status, out, err = check("cache", "--format", "jsonl", "-j", jobs)
    assert status == 0 and [record["variants"] for record in records(out)] == [16]
    skipped = sorted(
        line.split("/")[1].split(":")[0] for line in err.splitlines() if "skipped:" in line
    )
    assert skipped == ["binary", "cut", "empty", "metadata"] and "4 skipped" in err


@pytest.mark.parametrize(
    ("path", "words"), [("missing.ttgir", "cannot read"), ("none", "no kernel in it")]
)
def test_nothing_to_check_is_a_failure(check, folder, path, words):
    (folder / "none").mkdir()
    status, out, err = check(path)
    assert (status, out) == (1, "") and words in err


@pytest.mark.parametrize(
    ("registers", "spills", "expected"),
    [(130, 0, ["occupancy"]), (150, 0, []), (256, 9, ["spills"])],
)
def test_figures_come_from_the_cache_s_own_assembly(
    check, folder, testdata, registers, spills, expected
):
    cache_entry(folder, "entry", None)
    shutil.copy(testdata / "vector_add.ttgir", folder / "entry" / "fill.ttgir")
    (folder / "entry" / "fill.amdgcn").write_text(
        f".vgpr_count: {registers}\n.vgpr_spill_count: {spills}\n"
    )
    out = check("entry", "--format", "jsonl", "--select", "performance")[1]
    assert [record["rule"] for record in records(out)] == expected


def log_lines():
    metadata = {"hash": "h", "name": "fill"}
    payload = {"metadata": metadata, "file_content": {"fill.ttir": IR}}
    yield {"event_type": "compilation", "payload": payload}
    for rows in (4, 4, 3):
        tensor = {"type": "tensor", "shape": [rows, 512], "stride": [512, 1], "numel": rows * 512}
        tensor |= {
            "dtype": "torch.float32",
            "element_size": 4,
            "storage_offset": 16,
            "data_ptr": "0x1040",
        }
        arguments = {
            "out": tensor,
            "n": {"type": "int", "value": 7},
            "mode": {"type": "str", "value": "x"},
        }
        yield {
            "event_type": "launch",
            "grid": [2],
            "compilation_metadata": metadata,
            "extracted_args": arguments,
        }
    yield {
        "event_type": "launch",
        "grid": [9],
        "compilation_metadata": metadata,
        "extracted_args": {"_note": ""},
    }


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
def test_a_tritonparse_log_with_its_last_line_cut_short(check, folder, pack):
    lines = [json.dumps(event).encode() + b"\n" for event in log_lines()]
    (folder / "log.bin.ndjson").write_bytes(b"".join(map(pack, [*lines, lines[1][:50]])))
    status, out, err = check("log.bin.ndjson", "--format", "jsonl")
    (record,) = records(out)
    assert status == 1 and record["witness"]["element"] == 16 + 3 * 512
    assert "log.bin.ndjson:6: warning: skipped" in err and "checked 2 kernels" in err


def test_the_template_is_a_launch_that_runs(check, testdata):
    for kernel in ("fill.ttir", testdata / "rms_norm.ttgir"):
        assert check(kernel, "--launch-template", "-o", "launch.json")[0] == 0
        assert run([str(kernel), "--launch", "launch.json"]) == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"outt": SHORT["args"]["out"], "n": 1}, "no argument 'out'; it has 'outt'"),
        (SHORT["args"] | {"x": SHORT["args"]["out"]}, "no parameter 'x'"),
        ({"out": {"buffer": {"view_of": "n"}}, "n": 1}, "must name a buffer that comes earlier"),
    ],
)
def test_a_launch_by_name_says_what_is_wrong(arguments, words):
    with pytest.raises(tritonir.TritonIRError, match=words):
        tritonir.check(
            "fill.ttir", launch=tritonir.Launch.from_json({"grid": 1, "args": arguments})
        )
