"""The datasets that `load` knows. Importing this module loads no numerical library."""

from dataclasses import dataclass

from lmtl.data_loaders.grouped_files import GROUPED_FILES
from lmtl.data_loaders.remote_files import RemoteFile, remote_files
from lmtl.errors import unknown_name


@dataclass(frozen=True)
class Dataset:
    #: "module:function" in this package. The function's keywords are the dataset's options.
    loader: str
    summary: str
    credit: str
    files: tuple[RemoteFile, ...] = ()
    #: How this differs from the data that the papers used, if it only stands in for it.
    substitute: str | None = None
    #: False for a download so large that `lmtl fetch --all` leaves it out.
    in_all: bool = True
    #: Passed first, to a loader that serves several datasets.
    arguments: tuple[str, ...] = ()


_KANG = "Kang, Grauman and Sha, ICML 2011"
_BLITZER = "Blitzer, Dredze and Pereira, ACL 2007"

DATASETS = {
    "mnist": Dataset(
        "handwriting:mnist",
        "60,000 images of digits, 784 pixels, 10 one-against-rest tasks",
        "LeCun, Bottou, Bengio and Haffner 1998",
        remote_files("mnist/*"),
    ),
    "small-mnist": Dataset(
        "handwriting:small_mnist",
        "2,000 MNIST digits, 87 principal components, 10 one-against-rest tasks",
        _KANG,
        remote_files("kang/*mnist*"),
    ),
    "usps": Dataset(
        "handwriting:usps",
        "2,000 USPS digits, 64 principal components, 10 one-against-rest tasks",
        _KANG,
        remote_files("kang/*usps*"),
    ),
    "usps-raw": Dataset(
        "handwriting:usps_raw",
        "9,298 images of digits, 256 pixels, 10 one-against-rest tasks",
        "Hull, IEEE TPAMI 1994",
        remote_files("usps/*"),
    ),
    "digits": Dataset(
        "handwriting:digits",
        "1,797 images of digits, 64 pixels, 10 one-against-rest tasks; no download",
        "Alpaydin and Kaynak 1998, as shipped with scikit-learn",
    ),
    "toxcast": Dataset(
        "toxcast:toxcast",
        "518 chemicals, 1,293 assays and chemotypes, 35 toxicity tasks with missing labels",
        "Liu, Patlewicz, Williams, Thomas and Shah, Chem. Res. Toxicol. 2017",
        remote_files("toxcast/*"),
        substitute="A later ToxCast release (518 chemicals, 1,293 features, 35 endpoints) stands "
        "in for the thesis' table of 245 chemicals, 988 features and 181 endpoints.",
    ),
    "landmine": Dataset(
        "cell_datasets:landmine",
        "14,820 radar readings, 9 features, 29 fields as tasks; 6% are mines",
        "Xue, Liao, Carin and Krishnapuram, JMLR 2007",
        remote_files("landmine/*"),
    ),
    "school": Dataset(
        "cell_datasets:school",
        "15,362 exam scores, 27 features, 139 schools as regression tasks",
        "Goldstein 1991",
        remote_files("school/*"),
    ),
    "stock": Dataset(
        "stock:stock",
        "25,825 weekly prices from the 16 before, 25 companies as regression tasks",
        "Hofert, Hornik and McNeil, R package qrmdata",
        remote_files("stock/*"),
        substitute="The thesis does not name its 25 companies, so 25 of the Dow Jones index "
        "stand in for them, over the same twenty years.",
    ),
    "newsgroups": Dataset(
        "newsgroups:newsgroups",
        "Usenet posts, 61,188 words, 20 tasks that each tell a comp from a talk group",
        "Lang 1995",
        remote_files("newsgroups/*"),
    ),
    "spam": Dataset(
        "spam:spam",
        "6,000 e-mails, 152,543 words, 15 inboxes as tasks",
        "Bickel, ECML-PKDD 2006 Discovery Challenge, task B",
        remote_files("spam/*"),
    ),
    "sentiment": Dataset(
        "sentiment:sentiment",
        "Amazon reviews, words and word pairs, 22 product domains as tasks",
        f'{_BLITZER}, as released with "Diverse Few-Shot Text Classification with Multiple '
        'Metrics", NAACL 2018',
        remote_files("sentiment/*"),
        substitute="A derived release of the same reviews, of which 82% are positive, stands in "
        "for the paper's; only its 22 domains with at least 200 distinct reviews are kept, not 25.",
    ),
    "sentiment-original": Dataset(
        "sentiment:sentiment_original",
        "Amazon reviews, words and word pairs, 25 product domains as tasks; a 1.6 GB download",
        _BLITZER,
        remote_files("sentiment-original/*"),
        in_all=False,
    ),
    **{
        name: Dataset(
            "grouped:grouped",
            file.summary,
            f"{file.credit}; R package {file.package}",
            remote_files(f"grouped/{file.table}.csv"),
            arguments=(name,),
        )
        for name, file in GROUPED_FILES.items()
    },
    "synthetic-groups": Dataset(
        "synthetic:synthetic_groups",
        "Generated: 16 tasks in 4 groups, 8 features, 30 samples a task",
        "Mishra 2015, section 4.3.1",
    ),
    "planted-groups": Dataset(
        "synthetic:planted_groups",
        "Generated: 40 tasks in 4 groups that each use their own 5 of 100 features",
        "lmtl",
    ),
    "grouped-stream": Dataset(
        "synthetic:grouped_stream",
        "Generated: 120 tasks with weights near one of 3 centres, 12 samples a task",
        "lmtl",
    ),
}


def find_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise unknown_name("dataset", name, DATASETS)
    return DATASETS[name]
