#!/bin/sh
# Installs the clients that the integration tests drive. Run it as root on Debian or Ubuntu.
set -eu
tools="${PGGATEWAY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/pggateway/tools}"

packages="libpostgresql-jdbc-java odbc-postgresql python3-pyodbc python3-psycopg2 python3-asyncpg python3-sqlalchemy pgbouncer chromium slapd"
command -v javac >/dev/null || packages="$packages default-jdk-headless"
command -v npm >/dev/null || packages="$packages nodejs npm"
apt-get update -qq
# shellcheck disable=SC2086 # The list is meant to be split.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
npm install --silent --prefix "$tools/node" pg@8 pg-cursor@2 puppeteer-core@23

# PostgreSQL will not run as root, and no other user can read root's home.
if [ ! -x /opt/pggateway/bin/postgres ] && [ ! -x /usr/lib/postgresql/17/bin/postgres ]; then
	apt-get install -y -qq --no-install-recommends postgresql-17 2>/dev/null ||
		micromamba create -q -y -p /opt/pggateway -c conda-forge postgresql=17
fi
