# What Rasa's OpenAPI description (docs/static/spec/rasa.yml of RasaHQ/rasa) says of the responses that
# modex gives. Each field that it lists is required here, even where Rasa may leave it out.
$defs:
  Intent:
    type: object
    required: [name, confidence]
    properties: {name: {type: string}, confidence: {type: number}}
  Entity:
    type: object
    required: [start, end, value, entity, confidence]
    properties:
      start: {type: integer}
      end: {type: integer}
      value: {type: string}
      entity: {type: string}
      confidence: {type: number}
  ParseResult:
    type: object
    required: [text, intent, intent_ranking, entities]
    properties:
      text: {type: string}
      intent: {$ref: "#/$defs/Intent"}
      intent_ranking: {type: array, items: {$ref: "#/$defs/Intent"}}
      entities: {type: array, items: {$ref: "#/$defs/Entity"}}
  Status:
    type: object
    required: [model_id, model_file, num_active_training_jobs]
    properties:
      model_id: {type: string}
      model_file: {type: string}
      num_active_training_jobs: {type: integer}
  Version:
    type: object
    required: [version, minimum_compatible_version]
    properties: {version: {type: string}, minimum_compatible_version: {type: string}}
  Error:
    type: object
    required: [version, status, reason, message, code]
    properties:
      version: {type: string}
      status: {enum: [failure]}
      reason: {type: string}
      message: {type: string}
      code: {type: number}
