"""The three test stores, reached through their makers' clients, and Iceberg tables that are written for them."""

import json
import os
import urllib.parse
import urllib.request
import uuid
from pathlib import Path
from typing import Any

import boto3
from azure.storage.blob import ContainerClient
from pyiceberg.io.pyarrow import PyArrowFileIO

VARIABLES = {"s3": "DREDGE_TEST_S3", "azure": "DREDGE_TEST_AZURE", "gcs": "DREDGE_TEST_GCS"}
BUCKET = "dredge-test"


class Folder:
    """An unused folder of one store."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.prefix = uuid.uuid4().hex + "/"
        self.url = f"{os.environ[VARIABLES[kind]]}/{self.prefix[:-1]}"
        self.client: Any = {"s3": S3, "azure": Azure, "gcs": Gcs}[kind]()

    def upload(self, local: Path) -> None:
        for path in sorted(local.rglob("*")):
            if path.is_file():
                self.client.put(self.prefix + str(path.relative_to(local)), path.read_bytes())

    def contents(self) -> dict[str, bytes]:
        return {key.removeprefix(self.prefix): self.client.get(key) for key in self.client.keys(self.prefix)}

    def download(self, local: Path) -> Path:
        for name, content in self.contents().items():
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            (local / name).write_bytes(content)
        return local


class S3:
    def __init__(self) -> None:
        self.s3 = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])

    def put(self, key: str, content: bytes) -> None:
        self.s3.put_object(Bucket=BUCKET, Key=key, Body=content)

    def get(self, key: str) -> Any:
        return self.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()

    def keys(self, prefix: str) -> list[str]:
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        return [each["Key"] for page in pages for each in page.get("Contents", [])]


class Azure:
    def __init__(self) -> None:
        self.container = ContainerClient.from_connection_string(os.environ["AZURE_STORAGE_CONNECTION_STRING"], BUCKET)
        if not self.container.exists():
            self.container.create_container()

    def put(self, key: str, content: bytes) -> None:
        self.container.upload_blob(key, content, overwrite=True)

    def get(self, key: str) -> Any:
        return self.container.download_blob(key).readall()

    def keys(self, prefix: str) -> list[str]:
        return list(self.container.list_blob_names(name_starts_with=prefix))


class Gcs:
    def __init__(self) -> None:
        self.endpoint = os.environ["CLOUD_STORAGE_EMULATOR_ENDPOINT"]

    def call(self, path: str, body: bytes | None = None, **query: object) -> Any:
        with urllib.request.urlopen(f"{self.endpoint}{path}?{urllib.parse.urlencode(query)}", body) as reply:
            return reply.read()

    def put(self, key: str, content: bytes) -> None:
        self.call(f"/upload/storage/v1/b/{BUCKET}/o", content, uploadType="media", name=key)

    def get(self, key: str) -> Any:
        return self.call(f"/storage/v1/b/{BUCKET}/o/{urllib.parse.quote(key, safe='')}", alt="media")

    def keys(self, prefix: str) -> list[str]:
        listing = json.loads(self.call(f"/storage/v1/b/{BUCKET}/o", prefix=prefix, maxResults=100_000))
        return [each["name"] for each in listing.get("items", [])]


class MirrorIO(PyArrowFileIO):
    """Keeps a store's files in the local folder "mirror", whichever way their bucket is spelt."""

    @staticmethod
    def parse_location(location: str, properties: Any = None) -> tuple[str, str, str]:
        return "file", "", f"{properties['mirror']}/{location.split('/', 4)[4]}"

    def new_output(self, location: str) -> Any:
        Path(self.parse_location(location, self.properties)[2]).parent.mkdir(parents=True, exist_ok=True)
        return super().new_output(location)


def mirror_properties(local: Path) -> dict[str, str]:
    return {"py-io-impl": "buckets.MirrorIO", "mirror": str(local)}
