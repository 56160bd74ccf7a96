// The parts of docs/schema.json that the page's scripts read, for the type checker.

type Hole = { bit_offset: number; bit_size: number; reason: string; unknown?: boolean };
type Assumption = { detail: string };

type Part = {
  kind: string;
  name: string;
  bit_offset: number | null;
  bit_size: number | null;
  type?: string;
  holds?: string;
  rule?: string;
  note?: string;
  padding_bits?: number;
  parts?: Part[];
  holes?: Hole[];
};

type Advice = {
  size: number;
  optimal: boolean;
  assumes: Assumption[];
  base_order?: string[];
  parts?: Part[];
  moves?: { member: string; side: string; anchor: string }[];
  knock_on?: { name: string; old_size: number; new_size: number }[];
  risks?: { detail: string }[];
};

type Entry = {
  name: string;
  aliases: string[];
  kind: string;
  target: string;
  source: { file: string; line: number } | null;
  size: number;
  align: number | null;
  parts: Part[];
  holes?: Hole[];
  bits: { own_padding: number; inherited_padding: number; nested_padding: number };
  vtable: { slot: number; name: string; owner: string; origin: string }[];
  tail_reuse: { name: string }[];
  verdict: {
    status: string;
    assumptions: Assumption[];
    differences: { subject: string; predicted: number; actual: number; unit: string }[];
    missing?: string[];
  };
  advice: Advice | null;
  fixes?: { detail: string; size: number }[];
  assumes?: Assumption[];
};

type Analysis = {
  inputs: { path: string; target: string; compilers?: string[]; notes?: string[]; damage?: string[] }[];
  selection: { predicted?: boolean };
  summary: { examined: number; shrinkable: number; reclaimable_bytes: number; cache_line: number; verdicts: Record<string, number> };
  warnings?: string[];
  types: Entry[];
};

/** A stretch of a byte map, in bits. A depth of -1 is an innermost part or a hole. */
type Box = { start: number; size: number; depth: number; text: string; style: string; tip: string };

/** A link to the named type if the report has it, and else plain text. */
type Linker = (name: string, text?: string) => Node | string;
