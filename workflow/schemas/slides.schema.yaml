$schema: https://json-schema.org/draft/2020-12/schema
description: The atom-replacement slides' experiments.
type: object
additionalProperties: false
required: [runs, photos, patches, patch_size, nonzeros, iterations, atoms]
properties:
  runs: {type: integer, minimum: 1, maximum: 1000000000}
  photos:
    type: [string, array, "null"]
    minLength: 1
    minItems: 1
    items: {type: string, minLength: 1}
  patches: {type: integer, minimum: 1, maximum: 1000000000}
  patch_size: {type: integer, minimum: 2, maximum: 4096}
  nonzeros: {type: integer, minimum: 1, maximum: 1000000000}
  iterations: {type: integer, minimum: 1, maximum: 1000000000}
  atoms:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 1, maximum: 1000000000}
