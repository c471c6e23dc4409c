"""An Iceberg path table that Spark writes and reads. The benchmarks use it too."""

import uuid
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def with_ids(rows: pa.Table, ids: list[int]) -> pa.Table:
    fields = [field.with_metadata({"PARQUET:field_id": str(id)}) for field, id in zip(rows.schema, ids, strict=True)]
    return rows.cast(pa.schema(fields))


class SparkIceberg:
    """In SQL, {} stands for its name."""

    def __init__(self, spark: Any, short_name: str = "") -> None:
        self.spark, self.short_name = spark, "db." + (short_name or "t" + uuid.uuid4().hex)
        self.name = f"lake.{self.short_name}"
        self.path = Path(spark.conf.get("spark.sql.catalog.lake.warehouse"), *self.short_name.split("."))
        self.library = spark.sparkContext._jvm.org.apache.iceberg

    def create(self, columns: str, layout: str, properties: dict[str, object]) -> None:
        listed = ", ".join(f"'{name}' = '{value}'" for name, value in properties.items())
        self.sql(f"create table {{}} ({columns}) using iceberg {layout} tblproperties ({listed})")

    def sql(self, text: str) -> Any:
        return self.spark.sql(text.replace("{}", self.name)).collect()

    def call(self, procedure: str, arguments: str = "") -> Any:
        return self.sql(f"call lake.system.{procedure}(table => '{self.short_name}'{arguments})")[0]

    def set(self, name: str, value: object) -> None:
        self.sql(f"alter table {{}} set tblproperties ('{name}' = '{value}')")

    def in_java(self) -> Any:
        return self.library.spark.Spark3Util.loadIcebergTable(self.spark._jsparkSession, self.name)

    def delete_keys(self, keys: pa.Table, partition: str = "", compression: str = "zstd") -> None:
        """Commits an equality delete file, which Spark's SQL cannot."""
        table, context = self.in_java(), self.spark.sparkContext
        ids = [table.schema().findField(name).fieldId() for name in keys.column_names]
        path = self.path / "data" / f"{uuid.uuid4()}-keys.parquet"
        pq.write_table(with_ids(keys, ids), path, compression=compression)
        java_ids = context._gateway.new_array(context._jvm.int, len(ids))
        for position, id in enumerate(ids):
            java_ids[position] = id
        file = self.library.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(java_ids)
        if partition:
            file.withPartitionPath(partition)
        stored = table.io().newInputFile(str(path))
        metrics = self.library.parquet.ParquetUtil.fileMetrics(stored, self.library.MetricsConfig.forTable(table))
        file.withInputFile(stored).withMetrics(metrics)
        table.newRowDelta().addDeletes(file.build()).commit()
