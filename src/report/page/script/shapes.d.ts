// What the Rust beside this folder writes into the page. Offsets and lengths are in bits.

type Tone = "plain" | "title" | "faint" | "good" | "waste" | "bad";
type Fill = "data" | "hidden" | "padding" | "unknown" | "alternatives";

/** A sentence, after the name that it is about. `link` is the `number` of an item. */
type Line = { text: string; tone: Tone; subject?: string; link?: number };
type Section = { title: string; lines: Line[] };

type Index = {
  title: string;
  notes: Line[];
  totals: { figure: string; caption: string }[];
  columns: { title: string; hint: string; unit: "count" | "bits" | "signed" | "memory" }[];
  /** What the items are sorted by, and the column that holds that. */
  order: { text: string; column: number | null };
  groups: string[];
  treemap: { caption: string; waste: string; by_folder: boolean; others: Tile[] } | null;
  /** Each section, with its variables. */
  statics: StaticTile[];
  savings: { link: number | null; subject?: string; bytes: number; text: string }[];
  /** The page opens on this tab of the first type, or else on the overview. */
  first_tab: string | null;
  cache_line: number;
  sheets_in_a_chunk: number;
  items: Item[];
};

type StaticTile = { name: string; bytes: number; wasted: number; link?: number; inside?: StaticTile[] };

type Item = {
  number: number;
  name: string;
  /** For addresses, where the name is not enough. */
  key?: string;
  /** The name cut short, and what tells it from others that look the same. */
  short?: string;
  differs?: string;
  aliases?: string[];
  file?: string;
  /** For Rust and Go: its module, with slashes. The treemap takes it for a folder. */
  module?: string;
  is_risky?: boolean;
  /** Absent for a type that is here only because a listed one holds it. */
  figures?: (number | null)[];
  group?: number;
  can_shrink?: boolean;
  bytes?: number;
  wasted?: number;
  holds?: number[];
  points_to?: number[];
};

type Row = {
  name: string;
  start: number | null;
  size: number | null;
  /** Given unless it is data. */
  fill?: Fill;
  parent?: number;
  type?: string;
  note?: string;
  link?: number;
  opens?: boolean;
  is_base?: boolean;
  is_reused?: boolean;
  padding_inside?: number;
};

type Lane = {
  alternative?: number;
  start: number;
  end: number;
  cells: [start: number, end: number, fill: Fill, row: number | null][];
  divided?: [start: number, end: number][];
};

type Slot = {
  name: string;
  start: number;
  size: number | null;
  fill: Fill;
  /** Its position on the other side. */
  partner?: number;
  mark?: string;
};
type Side = { title: string; size: number; slots: Slot[] };

type Sheet = {
  kind: string;
  facts: string[];
  source?: string;
  headlines: Line[];
  layout?: { size: number; rows: Row[]; lanes: Lane[] };
  change?: { title: string; sides?: [Side, Side]; sections: Section[] };
  details: Section[];
};

// What the scripts make of it.

/** A row at its place in the outermost type. */
type Member = Omit<Row, "parent"> & { id: string; parent: Member | null; depth: number; tint: number; isOpen: boolean };
type Cell = { start: number; end: number; fill: Fill; member: Member | null; tracks?: Track[]; isUnused?: boolean };
/** A lane at its place, with the opened members drawn into it. */
type Track = { alternative: Member | null; start: number; end: number; cells: Cell[]; divided: number[][] };
type Picture = { size: number; members: Member[]; tracks: Track[] };

/** What the address says. */
type Place = { type: string; tab: string; search: string; sort: string; only: string; folder: string; view: string };
/** How a type's layout is being looked at. */
type Viewpoint = { opened: Set<string>; picked: string | null; lineBytes: number | null };
type Tile = { name: string; bytes: number; wasted: number; to?: Partial<Place>; inside?: () => Tile[] };
type Rectangle = { x: number; y: number; width: number; height: number };
