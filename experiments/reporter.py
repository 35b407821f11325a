"""How a run tells its caller what it is doing. The library itself prints nothing."""


class Reporter:
    def note(self, text: str) -> None:
        """Something that the user should know now."""

    def download(self, file: str, done: int, total: int | None) -> None:
        """Bytes of a dataset's file have arrived."""

    def progress(self, stage: str, done: int, total: int) -> None:
        """Cells of a stage have finished."""
