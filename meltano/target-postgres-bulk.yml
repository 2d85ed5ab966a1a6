name: target-postgres-bulk
namespace: target_postgres_bulk
label: PostgreSQL (bulk)
description: Loads Singer messages into PostgreSQL with COPY, into the tables that target-postgres makes.
pip_url: $SINGERLAKE_WHEEL
executable: target-postgres-bulk
dialect: postgres
capabilities:
  - about
  - activate-version
  - batch
  - hard-delete
  - structured-logging
  - target-schema
  - validate-records
settings_group_validation:
  - []
settings:
  - name: host
    kind: string
    description: The server's host, or the folder of its socket. Unset means $PGHOST.
  - name: port
    kind: integer
    description: The server's port. Unset means $PGPORT, or 5432.
  - name: user
    kind: string
    description: The role to connect as. Unset means $PGUSER.
  - name: password
    kind: string
    description: The role's password. Unset means $PGPASSWORD, or ~/.pgpass.
    sensitive: true
  - name: database
    kind: string
    description: The database to load into. Unset means $PGDATABASE.
  - name: sqlalchemy_url
    kind: string
    description: A postgresql:// URL that replaces the settings above and all ssl settings.
    sensitive: true
  - name: ssl_enable
    kind: boolean
    description: Apply ssl_mode and ssl_certificate_authority.
    value: false
  - name: ssl_mode
    kind: options
    description: How strictly to check the server.
    value: verify-full
    options:
      - {label: disable, value: disable}
      - {label: allow, value: allow}
      - {label: prefer, value: prefer}
      - {label: require, value: require}
      - {label: verify-ca, value: verify-ca}
      - {label: verify-full, value: verify-full}
  - name: ssl_certificate_authority
    kind: string
    description: The certificate to check the server against, as a path or as PEM text.
  - name: ssl_client_certificate_enable
    kind: boolean
    description: Log in with a client certificate.
    value: false
  - name: ssl_client_certificate
    kind: string
    description: The client's certificate, as a path or as PEM text.
  - name: ssl_client_private_key
    kind: string
    description: The client's key, as a path or as PEM text.
    sensitive: true
  - name: default_target_schema
    kind: string
    description: The schema of the tables. If it is empty, a stream such as sales-orders names its own.
    # Meltano's definition of target-postgres has the same default.
    value: $MELTANO_EXTRACT__LOAD_SCHEMA
  - name: add_record_metadata
    kind: boolean
    description: Add the _sdc columns, such as _sdc_extracted_at.
    value: true
  - name: activate_version
    kind: boolean
    description: Apply ACTIVATE_VERSION messages. This needs add_record_metadata.
    value: true
  - name: hard_delete
    kind: boolean
    description: Delete the rows of old table versions, instead of setting their _sdc_deleted_at.
    value: false
  - name: interpret_content_encoding
    kind: boolean
    description: Store strings with contentEncoding base16 as bytea.
    value: false
  - name: sanitize_null_text_characters
    kind: boolean
    description: Replace NUL characters with U+FFFD.
    value: false
  - name: validate_records
    kind: boolean
    description: Also check each record against its JSON Schema, not only against the columns.
    value: false
  - name: state_id
    kind: string
    description: Store the state under this name, in the same transaction as its rows.
  - name: max_batch_age
    kind: decimal
    description: Commit after about this many seconds.
    value: 5
  - name: dead_letter
    kind: string
    description: A folder or s3:// URL that receives the lines skipped under max_errors.
  - name: max_errors
    kind: integer
    description: How many bad lines or records to skip. -1 means no limit.
    value: 0
  - name: threads
    kind: integer
    description: How many threads to work on. Unset means one for each usable core.
  - name: memory_limit
    kind: string
    description: How much memory to use for rows on their way to the server.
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
