# Turns the runs that benches/compare logged into its tables.

def median: sort | .[length / 2 | floor];
def places($n): . * pow(10; $n) | round / pow(10; $n);
def cost: if . then "\(.s | places(if . < 0.1 then 3 else 2 end)) / \(.mb | round)" else "" end;
def ratio($of; $to; field): if $of and $to then "\(($of | field) / ($to | field) | places(2))×" else "" end;
def ratios($of; $to): if $of and $to then "\(ratio($of; $to; .s)) / \(ratio($of; $to; .mb))" else "" end;
def row: "| \(map(tostring) | join(" | ")) |";
def table($head; rows):
    [rows | row] | select(length > 0) | ($head | row), "|---|\("--:|" * ($head | length - 1))", .[], "";

# Of two cores, one is idle for as long as twice the wall time exceeds the time on the processor.
def summary: {
    s: (map(.end - .start) | median),
    mb: (map(.kb / 1024) | median),
    alone: (map(2 - (.user + .system) / (.end - .start)) | median)
};

to_entries | map(.value + {position: .key}) | group_by(.input) | sort_by(.[0].position)
| map({input: .[0].input} + (group_by(.name) | map({(.[0].name): summary}) | add))
| table(["first audit of", "s / MB", "floor", "÷ floor", "`pahole -j2`", "its time ÷ padscan's", "on one core"];
        .[] | select(.floor) | [.input, (.audit | cost), (.floor | cost), ratios(.audit; .floor),
            (.pahole | cost), ratio(.pahole; .audit; .s), "\(.audit.alone * 100 | round)%"]),
  table(["first run on, ÷ that audit", "writing the cache", "`--all` as JSON", "`--all` as HTML"];
        .[] | select(.json) | [.input, ratios(.first; .audit), ratios(.json; .audit), ratios(.html; .audit)]),
  table(["all changed, of", "audit, s / MB", "`diff` ÷ audit", "`check --baseline` ÷ audit"];
        .[] | select(.diff) | [.input, (.audit | cost), ratios(.diff; .audit), ratios(.check; .audit)]),
  table(["repeated run on", "`show`, s / MB", "`show` ÷ audit", "`list` ÷ audit", "`suggest` ÷ audit"];
        .[] | select(.show) | [.input, (.show | cost), ratio(.show, .list, .suggest; .audit; .s)]),
  table(["one type from", "`pahole -C`", "gdb's `ptype /o`", "`pahole -F btf -C`", "repeated `show` ÷ that"];
        .[] | select(.["pahole-show"]) | [.input, (.["pahole-show"], .gdb, .["pahole-btf"] | cost),
            ratio(.show; .["pahole-btf"]; .s)]),
  table(["files in one call", "MB read", "types", "s / MB", "ms for each file"];
        .[] | select(.folder) | [.input.files, (.input.bytes / 1e6 | round), .input.types, (.folder | cost),
            (.folder.s / .input.files * 1000 | round)])
