# For trying the gateway on one machine: every secret here is public.
catalog: http://catalog:8181
http: 0.0.0.0:8080
allow-plaintext: true
users:
  admin:
    # The password is lakehouse. pggateway passwd makes another verifier.
    verifier: SCRAM-SHA-256$4096:NHe/Oiu9gI9oufUAXObnxQ==$D54R46YiiD5o4rk1KrTQ0f0RSAGOtDYJMZdeluLfhM4=:l8V2YxZKFRTtJF+Aa7XkuSLvuXNMp9cIrhpDkYBySsQ=
    admin: true
properties:
  s3.endpoint: http://s3:8333
  s3.region: us-east-1
  s3.access-key-id: lakehouse
  s3.secret-access-key: lakehouse
