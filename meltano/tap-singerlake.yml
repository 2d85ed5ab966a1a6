name: tap-singerlake
namespace: tap_singerlake
label: Singerlake
description: Replays an archive of Singer messages in time order.
pip_url: $SINGERLAKE_WHEEL
executable: tap-singerlake
capabilities:
  - about
  - activate-version
  - batch
  - catalog
  - discover
  - properties
  - state
  - structured-logging
  - test
settings_group_validation:
  - [lake]
settings:
  - name: lake
    kind: string
    description: 'The lake''s root, its raw folder, a tap''s or a stream''s folder, or one file: a path or an s3:// URL.'
  - name: tap_id
    kind: string
    description: Which tap's data to read, if the lake has several.
  - name: streams
    kind: array
    description: The streams to read, by name or glob. Unset means all.
  - name: start_date
    kind: date_iso8601
    description: Read records from this time on.
  - name: end_date
    kind: date_iso8601
    description: Read records before this time.
  - name: schema_mode
    kind: options
    description: Send one SCHEMA that fits every version, or each as it was stored.
    value: merged
    options:
      - {label: merged, value: merged}
      - {label: as_written, value: as_written}
  - name: activate_version
    kind: options
    description: When to send ACTIVATE_VERSION. auto withholds it for a version that may be incomplete.
    value: auto
    options:
      - {label: auto, value: auto}
      - {label: always, value: always}
      - {label: never, value: never}
  - name: late_chunks
    kind: options
    description: What to do about a chunk that arrives behind a bookmark. auto rewinds a stream that has a key, and appends to one that has none.
    value: auto
    options:
      - {label: auto, value: auto}
      - {label: append, value: append}
      - {label: append_or_fail, value: append_or_fail}
      - {label: rewind, value: rewind}
      - {label: skip, value: skip}
      - {label: fail, value: fail}
  - name: follow
    kind: boolean
    description: Keep running, and send new chunks as they arrive.
    value: false
  - name: poll_interval
    kind: decimal
    description: How many seconds follow waits between looks at the lake. Unset means 1 on disk and 10 on S3.
  - name: trust_file_names
    kind: boolean
    description: Take a chunk's time range from its name. false reads every file for it first.
    value: true
  - name: limit
    kind: integer
    description: Stop after this many records.
  - name: state_interval
    kind: integer
    description: How many records to send between STATE messages. Unset means 10000, or more if the state is large.
  - name: add_record_metadata
    kind: boolean
    description: Add _sdc_source_file, _sdc_source_lineno and _sdc_stored_at to each record.
    value: false
  - name: sanitize
    kind: boolean
    description: 'Repair what targets refuse: NaN, Infinity, NULs, lone surrogates and invalid schemas.'
    value: false
  - name: renames
    kind: object
    description: 'New names, as in {"users": {"stream": "people", "properties": {"Id": "id"}}}.'
  - name: where
    kind: object
    description: 'Send only the records that match, as in {"orders": {"customer_id": 42}}.'
  - name: mask
    kind: object
    description: 'Hide values, as in {"orders": {"email": "hash", "phone": "null"}}.'
  - name: mask_secret
    kind: string
    description: The secret under which mask computes its hashes.
    sensitive: true
  - name: keys
    kind: object
    description: 'The key for every version of a stream, as in {"events": ["event_id"]}.'
  - name: latest_only
    kind: boolean
    description: Send only the last record of each key.
    value: false
  - name: drop_deleted
    kind: boolean
    description: With latest_only, leave out the rows that were deleted. It is for new destinations.
    value: false
  - name: shard
    kind: string
    description: Send only share i of n, as in 0/4. All records of a key are in one share.
  - name: batch_config
    kind: object
    description: Write records to files, and send BATCH messages. {} takes the defaults.
  - name: column_types
    kind: object
    description: 'Types for columns of Arrow batches, as in {"orders": {"total": "decimal(38,6)"}}.'
  - name: unscaled_numbers
    kind: options
    description: The type, in Arrow batches, of a number with no declared scale. Neither rounds a value.
    value: text
    options:
      - {label: text, value: text}
      - {label: double, value: double}
  - name: dead_letter
    kind: string
    description: A folder or s3:// URL that receives the lines and chunks skipped under max_errors.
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
