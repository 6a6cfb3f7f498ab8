"""Overruns from public reports, in Debian's packages."""

import struct

from tests.native.cases import FINDING_STATUS

VCF = (
    "##fileformat=VCFv4.2\n"
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\n"
    "1\t10\t.\tA\tG\t50\tPASS\t.\tGT\t1/1\t1/1\t1/1\n"
)
NINJA = "rule cc\n  command = true\n  deps = gcc\n  depfile = x.d\nbuild aaaa: cc\n"


def test_vcftools_counts_past_its_array(dangzero):
    """https://github.com/vcftools/vcftools/issues/196"""
    (dangzero.cwd / "in.vcf").write_text(VCF)
    result = dangzero.run("vcftools", "--vcf", "in.vcf", "--TsTv-by-count", "--out", "counts")
    assert result.status == FINDING_STATUS
    assert result.findings[0]["message"] == "write at offset 24 of a 24-byte object"


def test_ninja_follows_a_pointer_from_before_its_table(dangzero):
    """https://github.com/ninja-build/ninja/issues/2790: an output has the id -1."""
    paths = (struct.pack("<I4si", 8, name, ~at) for at, name in enumerate([b"aaaa", b"bbbb"]))
    outputs = (struct.pack("<Iiqi", 0x80000000 | 16, output, 1, 1) for output in (0, -1))
    log = b"".join([b"# ninjadeps\n", struct.pack("<i", 4), *paths, *outputs])
    (dangzero.cwd / "build.ninja").write_text(NINJA)
    (dangzero.cwd / ".ninja_deps").write_bytes(log)
    assert dangzero.run("ninja", "-t", "deps").run["crashes"][0]["from_canary"]
    finding = dangzero.run("--bounds", "before", "ninja", "-t", "deps").finding
    assert finding["message"] == "read at offset -8 of an 8-byte object"
