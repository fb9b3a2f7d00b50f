// Reading JSON Schema, as Pydantic writes it.

/** Follow a "$ref" within `root`. Keywords beside the reference win. */
export function resolve(schema, root) {
  if (!schema.$ref) return schema;
  const { $ref, ...own } = schema;
  const target = $ref.split("/").slice(1).reduce((part, name) => part[name], root);
  return { ...resolve(target, root), ...own };
}

/** The alternatives that a schema allows, with nested unions spread out. */
export function variants(schema, root) {
  const resolved = resolve(schema, root);
  const union = resolved.anyOf ?? resolved.oneOf;
  return union ? union.flatMap((part) => variants(part, root)) : [resolved];
}

/** Every value of a variant that has only a few, or else null. */
export function choices(variant) {
  if ("const" in variant) return [variant.const];
  return variant.enum ?? { boolean: [true, false], null: [null] }[variant.type] ?? null;
}
