// Numbers in words, as the terminal writes them.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function number(value) {
  return GROUPED.format(value);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Bytes, and then any bits, as in 2+5b. @param {number | null} bits */
export function notation(bits) {
  if (bits === null) return "?";
  if (bits % 8 === 0) return `${bits / 8}`;
  return bits < 8 ? `${bits}b` : `${Math.floor(bits / 8)}+${bits % 8}b`;
}

/** @param {number} bits */
export function amount(bits) {
  const [whole, rest] = [counted(Math.floor(bits / 8), "byte"), counted(bits % 8, "bit")];
  if (bits % 8 === 0) return whole;
  return bits < 8 ? rest : `${whole} ${rest}`;
}

/** In decimal units, to about three digits. @param {number} bytes */
export function memory(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  const power = Math.min(Math.floor(Math.log10(bytes * 1.0005) / 3), 3);
  const figure = bytes / 1000 ** power;
  return `${figure.toFixed(figure < 99.95 ? 1 : 0)} ${"kMG"[power - 1]}B`;
}
