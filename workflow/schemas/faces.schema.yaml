$schema: https://json-schema.org/draft/2020-12/schema
description: The data keys of the config. docs/data.md describes them.
type: object
required: [sources, photos, megaface, cfd, split, faces]
properties:
  sources:
    type: array
    items: {enum: [orl, lfw, wiki, imdb]}
    uniqueItems: true
  photos: &paths
    type: [string, array, "null"]
    minLength: 1
    items: {type: string, minLength: 1}
  megaface: *paths
  cfd: *paths
  split: {enum: [person, image]}
  faces:
    type: object
    additionalProperties: false
    properties:
      detector: {enum: [mediapipe, haar]}
      models: {type: array, items: {type: string}, maxItems: 2}
      min_size: {type: integer, minimum: 8}
      min_confidence: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      level_eyes: {type: boolean}
      max_photos: {type: [integer, "null"], minimum: 1}
      mirrors:
        type: object
        propertyNames: {enum: [lfw, wiki, imdb]}
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            url: {type: string, pattern: "^https?://"}
            md5: {type: string, pattern: "^[0-9a-f]{32}$"}
      n_test: {type: integer, minimum: 1}
      test_per_person: {type: integer, minimum: 1}
      seed: {type: integer, minimum: 0}
