$schema: https://json-schema.org/draft/2020-12/schema
description: The atom-replacement slides' experiments.
type: object
additionalProperties: false
required: [runs, photos, patches, patch_size, nonzeros, iterations, atoms]
properties:
  runs: {type: integer, minimum: 1}
  photos:
    type: [string, array, "null"]
    minLength: 1
    minItems: 1
    items: {type: string, minLength: 1}
  patches: {type: integer, minimum: 1}
  patch_size: {type: integer, minimum: 2}
  nonzeros: {type: integer, minimum: 1}
  iterations: {type: integer, minimum: 1}
  atoms:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 1}
