/** A function that maps the range of `values` onto the pixels from `from` to `to`. */
export function scale(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}
