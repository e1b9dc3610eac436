# A gateway, an Iceberg REST catalog and an S3 server:
#   docker compose -f docker/compose.yaml up --build
#   PGPASSWORD=lakehouse psql -h 127.0.0.1 -p 5433 -U admin lakehouse
services:
  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -dir=/data -ip=s3 -ip.bind=0.0.0.0 -master.telemetry=false -volume.max=0 -master.volumeSizeLimitMB=1024 -s3 -s3.config=/etc/s3.json
    volumes:
      - ./s3.json:/etc/s3.json:ro
      - objects:/data

  bucket:
    image: chrislusf/seaweedfs:4.18
    depends_on: [s3]
    entrypoint:
      - sh
      - -c
      - until printf 's3.bucket.create -name warehouse\ns3.bucket.list\n' | weed shell -master=s3:9333 | grep -q 'warehouse.*size'; do sleep 1; done

  catalog:
    image: apache/iceberg-rest-fixture:1.10.0
    depends_on:
      bucket:
        condition: service_completed_successfully
    environment:
      AWS_ACCESS_KEY_ID: lakehouse
      AWS_SECRET_ACCESS_KEY: lakehouse
      AWS_REGION: us-east-1
      CATALOG_WAREHOUSE: s3://warehouse/
      CATALOG_IO__IMPL: org.apache.iceberg.aws.s3.S3FileIO
      CATALOG_S3_ENDPOINT: http://s3:8333
      CATALOG_S3_PATH__STYLE__ACCESS: "true"

  pggateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    depends_on: [catalog]
    # It exits until the catalog answers.
    restart: on-failure
    environment:
      PGGATEWAY_CONFIG: /etc/pggateway.yaml
      PGGATEWAY_WAREHOUSE: s3://warehouse
    volumes:
      - ./pggateway.yaml:/etc/pggateway.yaml:ro
    ports:
      - 127.0.0.1:5433:5433
      - 127.0.0.1:8080:8080

volumes:
  objects:
