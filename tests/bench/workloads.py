"""Benchmark workloads: unmodified Debian 12 programs on seeded, generated inputs.

Each workload is one single-threaded process that takes roughly half a second
natively, needs no stdin, exits 0 and prints the same stdout on every run:

    workload = WORKLOADS["jq"]
    workload.prepare(folder)
    subprocess.run(workload.argv, cwd=folder, env=os.environ | workload.environment())
"""

from __future__ import annotations

import itertools
import json
import os
import random
import shutil
import string
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

SEED = 20220


@dataclass(frozen=True)
class Workload:
    """A program, its arguments, and the recipe for its inputs."""

    name: str
    packages: list[str]
    argv: list[str]
    write_inputs: Callable[[Path, random.Random], None] | None = None
    variables: Mapping[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        """Return the variables to add to the caller's environment."""
        return {"LC_ALL": "C", "TZ": "UTC", **self.variables}

    def prepare(self, folder: Path) -> None:
        """Write the inputs into `folder`, the directory that `argv` runs in."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.write_inputs is not None:
            self.write_inputs(folder, random.Random(SEED))


def _words(rng: random.Random, count: int) -> list[str]:
    """Return made-up words, a few of them common and most of them rare."""
    vocabulary = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(5000)
    ]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    return rng.choices(vocabulary, weights, k=count)


def _lines(rng: random.Random, count: int) -> list[str]:
    """Return newline-terminated lines of ten words each."""
    words = _words(rng, count * 10)
    return [" ".join(words[i : i + 10]) + "\n" for i in range(0, len(words), 10)]


def _write_bzip2(folder: Path, rng: random.Random) -> None:
    (folder / "input.txt").write_text("".join(_lines(rng, 90_000)))


def _write_xz(folder: Path, rng: random.Random) -> None:
    (folder / "input.txt").write_text("".join(_lines(rng, 14_000)))


def _write_gnugo(folder: Path, _rng: random.Random) -> None:
    # The same self-play as `gnugo --benchmark`, which prints timings to stdout.
    moves = "genmove black\ngenmove white\n" * 4
    (folder / "game.gtp").write_text(
        f"boardsize 19\n{moves}get_reading_node_counter\nshowboard\nquit\n"
    )


def _write_hmmer(folder: Path, rng: random.Random) -> None:
    residues = "ACDEFGHIKLMNPQRSTVWY"
    ancestor = rng.choices(residues, k=400)

    def family(count: int, gap: str) -> str:
        records = []
        for index in range(count):
            sequence = "".join(
                rng.choices([kept, rng.choice(residues), gap], [70, 27, 3])[0] for kept in ancestor
            )
            records.append(f">seq{index}\n{sequence}\n")
        return "".join(records)

    (folder / "family.afa").write_text(family(30, gap="-"))
    (folder / "sequences.fa").write_text(family(400, gap=""))
    subprocess.run(
        ["/usr/bin/hmmbuild", "--amino", "--informat=afa", "family.hmm", "family.afa"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def _write_cc1(folder: Path, rng: random.Random) -> None:
    def expression(depth: int) -> str:
        if depth == 0:
            return rng.choice(["a", "b", "sum", "v[i]", f"{rng.randint(1, 999)}u"])
        operator = rng.choice("+-*^&|")
        return f"({expression(depth - 1)} {operator} {expression(depth - 1)})"

    parts = ["struct node { struct node *next; unsigned key; };\n"]
    for index in range(40):
        cases = "".join(f"    case {label}: sum += {expression(2)}; break;\n" for label in range(5))
        call = f"f{rng.randrange(index)}(p, v, n / 2, b, sum)" if index else "b"
        parts.append(
            f"unsigned f{index}(struct node *p, unsigned *v, int n,"
            " unsigned a, unsigned b) {\n"
            "  unsigned sum = 0;\n"
            "  for (int i = 0; i < n; i++) {\n"
            f"    switch (v[i] % 7) {{\n{cases}    }}\n"
            "    for (struct node *q = p; q; q = q->next)\n"
            f"      if (q->key > {expression(1)}) q->key = {expression(3)};\n"
            "  }\n"
            f"  return sum > a ? sum : {call};\n"
            "}\n"
        )
    (folder / "input.c").write_text("".join(parts))


_PERL = r"""
use strict;
use warnings;

open my $in, '<', 'input.txt' or die "input.txt: $!";
my (%count, %pairs, %index);
while (my $line = <$in>) {
    my @words = $line =~ /(\w+)/g;
    $count{$_}++ for @words;
    $pairs{"$words[$_ - 1] $words[$_]"}++ for 1 .. $#words;
    (my $title = $line) =~ s/^(\w)/\u$1/;
    push @{ $index{ $words[0] } }, { line => $., parts => [ split ' ', $title ] };
    my %seen = map { ("<$_>" => scalar reverse $_) } @words;
    $count{ scalar keys %seen }++;
}
for my $table (\%count, \%pairs) {
    my @keys = sort { $table->{$b} <=> $table->{$a} or $a cmp $b } keys %$table;
    print "$_ $table->{$_}\n" for @keys[ 0 .. 99 ];
}
print join('-', @{ $index{$_}[-1]{parts} }), "\n" for sort keys %index;
"""


def _write_perl(folder: Path, rng: random.Random) -> None:
    (folder / "input.txt").write_text("".join(_lines(rng, 12_000)))
    (folder / "work.pl").write_text(_PERL)


def _orders(rng: random.Random, count: int) -> list[dict[str, object]]:
    words = iter(_words(rng, count * 5))
    return [
        {
            "id": index,
            "customer": next(words),
            "price": rng.randint(1, 9999),
            "tags": list(itertools.islice(words, 4)),
        }
        for index in range(count)
    ]


_XSLT = """\
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="xml" indent="yes"/>
  <xsl:key name="buyer" match="order" use="@customer"/>
  <xsl:template match="/orders">
    <report>
      <xsl:for-each
          select="order[generate-id() = generate-id(key('buyer', @customer)[1])]">
        <xsl:sort select="@customer"/>
        <customer name="{@customer}" total="{sum(key('buyer', @customer)/price)}">
          <xsl:apply-templates select="key('buyer', @customer)">
            <xsl:sort select="price" data-type="number"/>
          </xsl:apply-templates>
        </customer>
      </xsl:for-each>
    </report>
  </xsl:template>
  <xsl:template match="order">
    <line id="{@id}" price="{format-number(price div 100, '0.00')}">
      <xsl:for-each select="tag">
        <xsl:sort select="."/>
        <xsl:value-of select="concat(translate(., 'aeiou', 'AEIOU'), ';')"/>
      </xsl:for-each>
    </line>
  </xsl:template>
</xsl:stylesheet>
"""


def _write_xalan(folder: Path, rng: random.Random) -> None:
    orders = []
    for index, line in enumerate(_lines(rng, 8000)):
        customer, *tags = line.split()
        orders.append(
            f'<order id="{index}" customer="{customer}">'
            f"<price>{rng.randint(1, 9999)}</price>"
            + "".join(f"<tag>{tag}</tag>" for tag in tags)
            + "</order>\n"
        )
    (folder / "input.xml").write_text(f"<orders>\n{''.join(orders)}</orders>\n")
    (folder / "report.xsl").write_text(_XSLT)


_GIT_VARIABLES = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


def _write_git(folder: Path, rng: random.Random) -> None:
    pool = _lines(rng, 5000)
    files = [rng.choices(pool, k=150) for _ in range(40)]
    stream = []
    for index in range(1200):
        message = rng.choice(pool)
        stream.append(
            "commit refs/heads/main\n"
            f"committer Author <author@example.org> {1_600_000_000 + index} +0000\n"
            f"data {len(message)}\n{message}"
        )
        for number in rng.sample(range(len(files)), 3):
            for _ in range(4):
                start = rng.randrange(len(files[number]) - 2)
                files[number][start : start + 2] = rng.choices(pool, k=2)
            text = "".join(files[number])
            stream.append(
                f"M 100644 inline part{number % 5}/file{number}.txt\ndata {len(text)}\n{text}"
            )

    repository = folder / "history.git"
    if repository.exists():
        shutil.rmtree(repository)
    git = ["/usr/bin/git", f"--git-dir={repository}"]
    subprocess.run(
        [*git, "init", "--quiet", "--bare", "--template=", "--initial-branch=main"],
        env=_GIT_VARIABLES,
        check=True,
    )
    subprocess.run(
        [*git, "fast-import", "--quiet"],
        input="".join(stream).encode(),
        env=_GIT_VARIABLES,
        check=True,
    )


_SQL = """\
PRAGMA temp_store = MEMORY;
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, price INTEGER, note TEXT);
.import --csv orders.csv orders
CREATE INDEX by_customer ON orders(customer, price);
CREATE INDEX by_note ON orders(note);
UPDATE orders SET note = upper(note) || '-' || customer WHERE id % 3 = 0;
DELETE FROM orders WHERE price % 7 = 0;
SELECT customer, count(*), sum(price), length(group_concat(note))
  FROM orders GROUP BY customer ORDER BY 3 DESC, 1 LIMIT 100;
SELECT count(*), sum(b.price) FROM orders a JOIN orders b ON b.id = a.price
  WHERE a.note LIKE '%e%';
SELECT sum(place * price) FROM (
  SELECT price, rank() OVER (PARTITION BY customer ORDER BY price) AS place
  FROM orders);
"""


def _write_sqlite(folder: Path, rng: random.Random) -> None:
    rows = []
    for index, line in enumerate(_lines(rng, 50_000)):
        customer, note = line.split(" ", 1)
        rows.append(f"{index},{customer},{rng.randint(1, 9999)},{note}")
    (folder / "orders.csv").write_text("".join(rows))
    (folder / "work.sql").write_text(_SQL)


_PYTHON = """\
import collections
import heapq
import json
import re


class Order:
    def __init__(self, record):
        self.customer = record["customer"]
        self.price = record["price"]
        self.label = " ".join(sorted(tag.title() for tag in record["tags"]))


with open("orders.json") as file:
    text = file.read()
for turn in range(2):
    orders = [Order(record) for record in json.loads(text)]
    groups = collections.defaultdict(list)
    syllables = collections.Counter()
    for order in orders:
        groups[order.customer].append((order.price + turn, order.label))
        syllables.update(re.findall("[^aeiou ][aeiou]", order.label))
    best = {name: heapq.nlargest(3, rows) for name, rows in groups.items()}
    print(json.dumps(best, sort_keys=True))
    print(syllables.most_common(20))
"""


def _write_python(folder: Path, rng: random.Random) -> None:
    (folder / "orders.json").write_text(json.dumps(_orders(rng, 25_000)))
    (folder / "work.py").write_text(_PYTHON)


_JQ = """\
map(. + {tags: (.tags | sort), parts: (.tags[0] / "")})
| group_by(.customer)[]
| {customer: .[0].customer, total: (map(.price) | add), top: max_by(.price)}
"""


def _write_jq(folder: Path, rng: random.Random) -> None:
    (folder / "orders.json").write_text(json.dumps(_orders(rng, 28_000)))
    (folder / "work.jq").write_text(_JQ)


_LUA = """\
local function build(depth)
  if depth == 0 then return {} end
  return { build(depth - 1), build(depth - 1) }
end

local function size(tree)
  if not tree[1] then return 1 end
  return 1 + size(tree[1]) + size(tree[2])
end

local deepest = 13
local kept = build(deepest)
for depth = 4, deepest, 2 do
  local total = 0
  for _ = 1, 4 << (deepest - depth + 3) do
    total = total + size(build(depth))
  end
  print(depth, total)
end
print(deepest, size(kept))
"""


def _write_lua(folder: Path, _rng: random.Random) -> None:
    (folder / "trees.lua").write_text(_LUA)


WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (
        Workload(
            "bzip2",
            ["bzip2"],
            ["/usr/bin/bzip2", "-9", "-c", "input.txt"],
            _write_bzip2,
        ),
        Workload(
            "xz",
            ["xz-utils"],
            ["/usr/bin/xz", "-T1", "-6", "-c", "input.txt"],
            _write_xz,
        ),
        Workload(
            "gnugo",
            ["gnugo"],
            ["/usr/games/gnugo", "--seed=7", "--mode=gtp", "--gtp-input=game.gtp"],
            _write_gnugo,
        ),
        Workload(
            "hmmer",
            ["hmmer"],
            ["/usr/bin/hmmalign", "--amino", "family.hmm", "sequences.fa"],
            _write_hmmer,
        ),
        Workload(
            "cc1",
            ["cpp-12"],
            [
                "/usr/lib/gcc/x86_64-linux-gnu/12/cc1",
                *("-quiet", "-nostdinc", "-O2", "input.c", "-o", "-"),
            ],
            _write_cc1,
        ),
        Workload(
            "perl",
            ["perl"],
            ["/usr/bin/perl", "work.pl"],
            _write_perl,
            {"PERL_HASH_SEED": "1", "PERL_PERTURB_KEYS": "0"},
        ),
        Workload(
            "xalan",
            ["xalan"],
            ["/usr/bin/Xalan", "input.xml", "report.xsl"],
            _write_xalan,
        ),
        Workload(
            "git",
            ["git"],
            ["/usr/bin/git", "--git-dir=history.git", "--no-pager", "log", "-p"],
            _write_git,
            _GIT_VARIABLES,
        ),
        Workload(
            "sqlite",
            ["sqlite3"],
            [
                "/usr/bin/sqlite3",
                *("-batch", "-bail", "-init", os.devnull, ":memory:", ".read work.sql"),
            ],
            _write_sqlite,
        ),
        Workload(
            "python",
            ["python3"],
            ["/usr/bin/python3", "-S", "work.py"],
            _write_python,
            {"PYTHONHASHSEED": "0", "PYTHONMALLOC": "pymalloc"},
        ),
        Workload(
            "python-malloc",
            ["python3"],
            ["/usr/bin/python3", "-S", "work.py"],
            _write_python,
            {"PYTHONHASHSEED": "0", "PYTHONMALLOC": "malloc"},
        ),
        Workload(
            "jq",
            ["jq"],
            ["/usr/bin/jq", "-c", "-f", "work.jq", "orders.json"],
            _write_jq,
        ),
        Workload("lua", ["lua5.4"], ["/usr/bin/lua5.4", "trees.lua"], _write_lua),
    )
}
