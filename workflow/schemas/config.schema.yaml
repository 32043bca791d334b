$schema: https://json-schema.org/draft/2020-12/schema
description: The study's settings. config/README.md describes them.
type: object
$ref: faces.schema.yaml
unevaluatedProperties: false
properties:
  scale: {enum: [quick, medium, paper]}
  name:
    title: one word of letters, digits, dots, hyphens and underscores
    type: [string, "null"]
    pattern: '^\w[\w.-]*$(?!\n)'
    maxLength: 100
  device: {enum: [cpu, cuda]}
  tables: {type: [string, "null"], minLength: 1}
  judge: {type: boolean}
  publish:
    type: object
    additionalProperties: false
    properties:
      parts:
        type: array
        uniqueItems: true
        items: {enum: [experiment1, experiment2, experiment3, beyond, slides]}
      margins_from: {type: [string, "null"], minLength: 1}
      folder: {type: string, minLength: 1}
      max_mb: {type: number, exclusiveMinimum: 0}
  defaults: {$ref: "#/$defs/run"}
  experiment1:
    type: object
    additionalProperties: false
    properties:
      settings: {$ref: "#/$defs/run"}
      low_k: {$ref: "#/$defs/run"}
      high_k: {$ref: "#/$defs/run"}
      larger: {$ref: "#/$defs/run"}
      larger_runs:
        type: array
        items: {type: string}
        uniqueItems: true
      runs: {$ref: "#/$defs/runs"}
  experiment2:
    type: object
    additionalProperties: false
    properties:
      settings: {$ref: "#/$defs/run"}
      runs: {$ref: "#/$defs/runs"}
      controls: {$ref: "#/$defs/runs"}
  lighter:
    type: object
    additionalProperties: false
    properties:
      settings: {$ref: "#/$defs/run"}
      atoms: {type: array, uniqueItems: true, items: {$ref: "#/$defs/several"}}
      runs: {$ref: "#/$defs/runs"}
  experiment3:
    type: object
    additionalProperties: false
    properties:
      settings: {$ref: "#/$defs/run"}
      runs: {$ref: "#/$defs/runs"}
      controls: {$ref: "#/$defs/runs"}
      equal_steps: {$ref: "#/$defs/runs"}
  evaluation:
    type: object
    additionalProperties: false
    properties:
      percentages:
        type: array
        minItems: 3
        items: {type: number, exclusiveMinimum: 0, maximum: 100}
      atoms_shown: {$ref: "#/$defs/count"}
      pca_faces: {$ref: "#/$defs/several"}
  beyond:
    type: object
    additionalProperties: false
    properties:
      learners: {$ref: "#/$defs/runs"}
      settings: {$ref: "#/$defs/run"}
      vary:
        type: object
        additionalProperties: false
        properties:
          clearing: {type: array, items: {enum: [keep, random, worst, post]}}
          atom_nonzeros: {type: array, items: {$ref: "#/$defs/count"}}
          n_components: {type: array, items: {$ref: "#/$defs/several"}}
          n_nonzero_coefs: {type: array, items: {$ref: "#/$defs/count"}}
          min_uses: {type: array, items: {type: integer, minimum: 0}}
          max_similarity: {type: array, items: {$ref: "#/$defs/share"}}
  own:
    type: object
    propertyNames: {$ref: "#/$defs/label"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [runs]
      properties:
        settings: {$ref: "#/$defs/run"}
        runs: {$ref: "#/$defs/runs"}
  slides: {$ref: slides.schema.yaml}

$defs:
  count: {type: integer, minimum: 1, maximum: 1000000000}
  several: {type: integer, minimum: 2, maximum: 1000000000}
  share: {type: number, exclusiveMinimum: 0, maximum: 1}
  label: {type: string, pattern: '^[A-Za-z][A-Za-z0-9_]*$(?!\n)', maxLength: 100}
  runs:
    type: object
    propertyNames: {$ref: "#/$defs/label"}
    # A row that is null is dropped.
    additionalProperties: {type: [object, "null"], $ref: "#/$defs/keys"}
  run: {type: object, $ref: "#/$defs/keys"}
  # A name or package.module:Name; or a mapping of that `name` and the part's arguments.
  part: {type: [string, object], required: [name], properties: {name: {type: string}}}
  keys:
    additionalProperties: false
    properties:
      train: {$ref: "#/$defs/count"}
      train_at_most: {type: boolean}
      test: {$ref: "#/$defs/count"}
      mirror: {type: boolean}
      seed: {type: integer, minimum: 0, maximum: 4294967295}
      seeds: {$ref: "#/$defs/count"}
      serial: {type: boolean}
      time_of: {type: string}
      min_atom_share: {$ref: "#/$defs/share"}
      alone: {type: boolean}
      steps: {$ref: "#/$defs/count"}
      projected: {type: integer, minimum: 0, maximum: 1000}
      same_run_as: {type: [string, "null"]}
      # The rest go to OSDL.
      pursuit:
        $ref: "#/$defs/part"
        pattern: &pursuit '^(auto|omp|ormp|shortlist|sp|\w[\w.]*:\w+)$'
        properties: {name: {pattern: *pursuit}}
      test_pursuit: {enum: [omp, ormp, shortlist, sp]}
      update:
        $ref: "#/$defs/part"
        pattern: &update '^(published|adaptive|\w[\w.]*:\w+)$'
        properties: {name: {pattern: *update}}
      thresholding:
        $ref: "#/$defs/part"
        pattern: &thresholding '^(atomwise|global|\w[\w.]*:\w+)$'
        properties: {name: {pattern: *thresholding}}
      clearing:
        $ref: "#/$defs/part"
        pattern: &clearing '^(worst|random|post|keep|auto|\w[\w.]*:\w+)$'
        properties: {name: {pattern: *clearing}}
      n_components: {$ref: "#/$defs/several"}
      atom_nonzeros: {$ref: "#/$defs/count"}
      n_nonzero_coefs: {$ref: "#/$defs/count"}
      batch_size: {$ref: "#/$defs/count"}
      n_sweeps: {type: number, exclusiveMinimum: 0, maximum: 1000000000}
      clearings_per_sweep: {$ref: "#/$defs/count"}
      clearing_subset: {type: [integer, "null"], minimum: 1}
      min_uses: {type: integer, minimum: 0}
      max_similarity: {$ref: "#/$defs/share"}
      sp_max_iter: {$ref: "#/$defs/count"}
      sp_cg_iter: {$ref: "#/$defs/count"}
      tests_per_sweep: {$ref: "#/$defs/count"}
      wavelet: {type: string, pattern: '^\w[\w.]*$'}
      data_range: {type: number, minimum: 0.001, maximum: 1000000000}
      use_gram: {type: [boolean, "null"]}
      max_time: {type: [number, "null"], exclusiveMinimum: 0, maximum: 1000000000}
