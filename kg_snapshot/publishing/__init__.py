"""Signs snapshots and model packs into a folder of plain files, and makes the offline install folder."""
