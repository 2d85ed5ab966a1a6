name: target-singerlake
namespace: target_singerlake
label: Singerlake
description: Stores a Singer tap's messages in an archive that can be replayed.
pip_url: $SINGERLAKE_WHEEL
executable: target-singerlake
capabilities:
  - about
  - activate-version
  - batch
  - structured-logging
settings_group_validation:
  - [lake]
settings:
  - name: lake
    kind: string
    description: 'The lake''s root: a folder, which is made if need be, or an s3:// URL.'
  - name: tap_id
    kind: string
    description: The name to file the data under. Required, but Meltano gives the extractor's name.
  - name: compression
    kind: options
    description: How to compress chunks.
    value: bz2
    options:
      - {label: none, value: none}
      - {label: bz2, value: bz2}
      - {label: gz, value: gz}
      - {label: zst, value: zst}
  - name: max_chunk_size
    kind: string
    description: Start a new chunk past this size before compression.
    value: 32MiB
  - name: max_chunk_records
    kind: integer
    description: Start a new chunk after this many records.
  - name: max_chunk_age
    kind: decimal
    description: Publish a chunk that has waited this many seconds.
    value: 300
  - name: validate_records
    kind: boolean
    description: Reject a record that does not fit its SCHEMA.
    value: false
  - name: add_record_metadata
    kind: boolean
    description: Add _sdc_extracted_at and _sdc_received_at to each record.
    value: false
  - name: max_errors
    kind: integer
    description: How many bad lines or damaged chunks to skip. -1 means no limit.
    value: 0
  - name: timezone
    kind: string
    description: The IANA time zone of times that have no offset.
    value: UTC
  - name: threads
    kind: integer
    description: How many threads to work on. Unset means one for each usable core.
  - name: memory_limit
    kind: string
    description: Past this much memory, work goes to a temporary file.
    value: 512MiB
  - name: temp_dir
    kind: string
    description: The folder for temporary files. Unset means $TMPDIR, or /tmp.
  - name: max_line_size
    kind: string
    description: A longer line is a bad line. At most 1GiB.
    value: 64MiB
  - name: s3_endpoint_url
    kind: string
    description: The URL of an S3-compatible store. Unset means $AWS_ENDPOINT_URL, or AWS.
  - name: s3_region
    kind: string
    description: The bucket's region. Unset means $AWS_REGION, or the profile's.
  - name: s3_profile
    kind: string
    description: The AWS profile to use. Unset means $AWS_PROFILE, or default.
  - name: s3_timeout
    kind: decimal
    description: Try a request again once it has stalled for this many seconds.
    value: 30
  - name: s3_sse
    kind: string
    description: "The server-side encryption of new objects: AES256, aws:kms or aws:kms:dsse. Unset means the bucket's default."
  - name: s3_sse_kms_key_id
    kind: string
    description: The id, alias or ARN of the KMS key that encrypts new objects. It implies aws:kms.
  - name: s3_requester_pays
    kind: boolean
    description: Agree to pay for the requests to a Requester Pays bucket.
    value: false
  - name: log_level
    kind: options
    description: The lowest level to log.
    value: info
    options:
      - {label: debug, value: debug}
      - {label: info, value: info}
      - {label: warning, value: warning}
      - {label: error, value: error}
      - {label: critical, value: critical}
  - name: log_format
    kind: options
    description: json is Meltano's structured logging.
    value: text
    options:
      - {label: text, value: text}
      - {label: json, value: json}
