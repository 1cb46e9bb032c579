"""Indexing and search, against Chroma with its default embedder, as tutorials write it."""

from pathlib import Path

from benchmark.tools import faster, ladder, median, seconds, texts


def compare(scratch: Path) -> None:
    import chromadb
    from chromadb.utils.embedding_functions.onnx_mini_lm_l6_v2 import ONNXMiniLM_L6_V2
    from tokenizers import Padding, Tokenizer, Truncation

    from shared.base.downloads import download
    from shared.harness import runner
    from shared.kb import embedder, ingest
    from shared.kb.index import Index
    from shared.kb.scan import scan
    from stages.s06_vector_db import ChromaStore
    from stages.s07_semantic_retrieval import retrieve

    # Give Chroma's embedder the same model from the hub, so that it doesn't download its own.
    ONNXMiniLM_L6_V2.DOWNLOAD_PATH = scratch
    (scratch / "onnx").mkdir()
    names = ["onnx/model.onnx", "config.json", "special_tokens_map.json", "vocab.txt"]
    names += ["tokenizer.json", "tokenizer_config.json"]
    files = download(embedder.REPOSITORY, embedder.REVISION, names)
    for name in names:
        (scratch / "onnx" / Path(name).name).symlink_to(files / name)
    # Chroma's own code for these settings was written for tokenizers 0.x, and fails on 1.0.
    padded = Tokenizer.from_file(files / "tokenizer.json")
    padded.padding, padded.truncation = Padding(length=256), Truncation(max_length=256)
    ONNXMiniLM_L6_V2.tokenizer = padded.compile()  # type: ignore[assignment]

    articles, queries = texts(300, 60, seed=1), texts(30, 8, seed=2)
    folder = _folder(scratch / "short", articles)
    client = chromadb.PersistentClient(
        scratch / "db", chromadb.config.Settings(anonymized_telemetry=False)
    )
    tutorial = client.create_collection("tutorial")
    ids = [str(number) for number in range(len(articles))]
    base = seconds(lambda: tutorial.add(ids=ids, documents=articles))
    ours = seconds(lambda: ingest.ingest(Index("short", ChromaStore), scan([folder])))
    faster("indexing 300 short articles", ours, base, 2)

    ticket = runner.new_ticket("Search.", "john", "short")
    base = median(lambda query: tutorial.query(query_texts=[query], n_results=3), queries)
    faster("a warm search in stage 7", median(lambda q: retrieve(q, ticket), queries), base, 15)

    folder = _folder(scratch / "long", texts(150, 700, seed=3))
    first, again = (ladder("ingest", folder, "--kb", "long").seconds for _ in range(2))
    faster("ingesting 150 unchanged files", again, first, 10)


def _folder(folder: Path, articles: list[str]) -> Path:
    folder.mkdir()
    for number, text in enumerate(articles):
        (folder / f"{number}.md").write_text(text, encoding="utf-8")
    return folder
