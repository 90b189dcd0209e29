"""Throw-away PostgreSQL, MariaDB and Chroma servers, on temporary folders and loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import closing
from pathlib import Path

PASSWORD = "throw-away-9f3k"
_START_SECONDS = 120


class NotInstalledError(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _program(name, package):
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, versions)]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise NotInstalledError(f"{name} is not installed (apt-get install {package})")


class Server(ABC):
    """A context manager."""

    scheme: str
    stop_signal: signal.Signals
    refuses_root = False

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"zasql-{self.scheme}-"))
        self._process = None
        self._options = {"cwd": self.folder}
        try:
            if self.refuses_root and os.geteuid() == 0:
                self._options["user"] = "nobody"
                shutil.chown(self.folder, "nobody")
            if setup := self._setup_command():
                subprocess.run(setup, check=True, capture_output=True, **self._options)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("w") as file:
            self._process = subprocess.Popen(
                self._server_command(), stdout=file, stderr=file, **self._options
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def stop(self):
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()

    def _setup_command(self):
        return None

    @abstractmethod
    def _server_command(self): ...

    @abstractmethod
    def _is_ready(self): ...


class ChromaServer(Server):
    scheme = "http"
    stop_signal = signal.SIGKILL

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def values(self):
        """The values in each collection."""
        from chromadb import HttpClient

        with HttpClient(self.url) as client:
            return sorted(sorted(it.get(include=[])["ids"]) for it in client.list_collections())

    def _server_command(self):
        options = f"run --path data --host 127.0.0.1 --port {self.port}"
        return [Path(sys.executable).with_name("chroma"), *options.split()]

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class DatabaseServer(Server):
    """Its user `admin` may do everything."""

    refuses_root = True

    def url(self, database, user="admin", password=PASSWORD):
        return f"{self.scheme}://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def create(self, database, script):
        """Makes a database, runs a script in it, and returns its URL."""
        self.execute(None, f"CREATE DATABASE {database}")
        self.execute(database, script)
        return self.url(database)

    @abstractmethod
    def execute(self, database, script):
        """Runs a script as the administrator and returns the rows of its first statement."""

    @abstractmethod
    def running_queries(self): ...


class PostgresServer(DatabaseServer):
    scheme = "postgresql"
    stop_signal = signal.SIGINT

    def execute(self, database, script):
        import psycopg

        with psycopg.connect(self.url(database or "postgres"), autocommit=True) as connection:
            cursor = connection.execute(script)
            return cursor.fetchall() if cursor.description else []

    def running_queries(self):
        return self.execute(
            None,
            "SELECT query FROM pg_stat_activity WHERE backend_type = 'client backend' "
            "AND state <> 'idle' AND pid <> pg_backend_pid()",
        )

    def _setup_command(self):
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = "-D data -U admin --pwfile password -A md5 -E UTF8 --no-locale --no-sync"
        return [_program("initdb", "postgresql"), *options.split()]

    def _server_command(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -k {self.folder} -F -c jit=off"
        return [_program("postgres", "postgresql"), *options.split()]

    def _is_ready(self):
        import psycopg

        try:
            return bool(self.execute(None, "SELECT 1"))
        except psycopg.OperationalError:
            return False


class MariaDBServer(DatabaseServer):
    scheme = "mysql"
    stop_signal = signal.SIGTERM

    def execute(self, database, script):
        import pymysql

        connection = pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user="admin",
            password=PASSWORD,
            database=database,
            autocommit=True,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
        )
        with closing(connection), connection.cursor() as cursor:
            cursor.execute(script)
            return list(cursor.fetchall())

    def running_queries(self):
        return self.execute(
            None,
            "SELECT info FROM information_schema.processlist "
            "WHERE info IS NOT NULL AND id <> connection_id()",
        )

    def _common_options(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            "--innodb-log-file-size=8M",
            "--innodb-flush-log-at-trx-commit=0",
        ]

    def _setup_command(self):
        (self.folder / "admin.sql").write_text(
            f"GRANT ALL ON *.* TO admin@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        (self.folder / "admin.sql").chmod(0o644)
        program = _program("mariadb-install-db", "mariadb-server")
        return [program, *self._common_options(), "--skip-test-db"]

    def _server_command(self):
        options = (
            f"--bind-address=127.0.0.1 --port={self.port} --socket={self.folder}/socket "
            f"--init-file={self.folder}/admin.sql --skip-name-resolve "
            "--character-set-server=utf8mb4"
        )
        return [_program("mariadbd", "mariadb-server"), *self._common_options(), *options.split()]

    def _is_ready(self):
        import pymysql

        try:
            return bool(self.execute(None, "SELECT 1"))
        except pymysql.OperationalError:
            return False
