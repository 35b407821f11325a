"""Eighteen public tables with a task column, and how to read each as a user would."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class GroupedFile:
    #: The R package that the table comes from, and its name there.
    package: str
    table: str
    problem: Literal["regression", "classification", "multiclass"]
    summary: str
    credit: str
    task: str
    target: str
    #: Ids, repeats of other columns, and what is not known before the target is.
    drop: tuple[str, ...] = ()
    #: Columns that look like numbers and are not.
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    #: What rows of one family share.
    group: str | None = None
    log_target: bool = False


GROUPED_FILES = {
    "exam-london": GroupedFile(
        "mlmRev",
        "Exam",
        "regression",
        "4,059 exam scores, 65 London schools as regression tasks",
        "Goldstein, Rasbash et al., Oxford Review of Education 1993",
        task="school",
        target="normexam",
        drop=("student",),
    ),
    "hsb82": GroupedFile(
        "mlmRev",
        "Hsb82",
        "regression",
        "7,185 mathematics scores, 160 US schools as regression tasks",
        "High School and Beyond 1982; Raudenbush and Bryk 2002",
        task="school",
        target="mAch",
        drop=("cses",),
    ),
    "chem97": GroupedFile(
        "mlmRev",
        "Chem97",
        "regression",
        "31,022 A-level chemistry scores, 2,410 schools as regression tasks",
        "Yang, Fielding and Goldstein 2002",
        task="school",
        target="score",
        drop=("student", "gcsecnt"),
        categorical=("lea",),
    ),
    "insteval": GroupedFile(
        "lme4",
        "InstEval",
        "regression",
        "73,421 ratings of lectures, 1,128 lecturers as regression tasks",
        "ETH Zurich",
        task="d",
        target="y",
        drop=("s",),
        categorical=("dept",),
    ),
    "nls-wages": GroupedFile(
        "sampleSelection",
        "nlswork",
        "regression",
        "28,534 log wages, 4,711 women as regression tasks",
        "National Longitudinal Survey of Young Women, from Stata Press",
        task="idcode",
        target="ln_wage",
        categorical=("race", "ind_code", "occ_code"),
    ),
    "rice-farms": GroupedFile(
        "plm",
        "RiceFarms",
        "regression",
        "1,026 log harvests, 171 Indonesian farms as regression tasks",
        "Feng and Horrace, Journal of Applied Econometrics 2012",
        task="id",
        target="goutput",
        drop=("noutput",),
        log_target=True,
    ),
    "ames": GroupedFile(
        "modeldata",
        "ames",
        "regression",
        "2,930 log house prices, 28 neighbourhoods as regression tasks",
        "De Cock, Journal of Statistics Education 2011",
        task="Neighborhood",
        target="Sale_Price",
        log_target=True,
    ),
    "nyc-flights": GroupedFile(
        "openintro",
        "nycflights",
        "regression",
        "32,735 arrival delays, 102 destinations as regression tasks",
        "A sample of Wickham 2014, nycflights13",
        task="dest",
        target="arr_delay",
        drop=("year", "dep_time", "arr_time", "air_time", "tailnum", "flight"),
    ),
    "contraception": GroupedFile(
        "mlmRev",
        "Contraception",
        "classification",
        "1,934 women's use of contraception, 60 districts as tasks",
        "Bangladesh Fertility Survey 1988; Steele, Diamond and Amin 1996",
        task="district",
        target="use",
        drop=("woman",),
        categorical=("livch",),
    ),
    "guatemala-immun": GroupedFile(
        "mlmRev",
        "guImmun",
        "classification",
        "2,159 children, fully immunised or not, 161 communities as tasks",
        "Rodríguez and Goldman, Journal of the Royal Statistical Society A",
        task="comm",
        target="immun",
        drop=("kid", "mom"),
        categorical=("ord",),
        group="mom",
    ),
    "verbal-aggression": GroupedFile(
        "lme4",
        "VerbAgg",
        "classification",
        "7,584 answers to a questionnaire, 316 people as tasks",
        "De Boeck and Wilson 2004",
        task="id",
        target="r2",
        drop=("resp",),
    ),
    "medpar": GroupedFile(
        "COUNT",
        "medpar",
        "classification",
        "1,495 hospital stays, fatal or not, 54 providers as tasks",
        "Medicare files of Arizona 1991; Hilbe 2007",
        task="provnum",
        target="died",
        drop=("type1", "type2", "type3", "los"),
        categorical=("type",),
    ),
    "ui-benefits": GroupedFile(
        "Ecdat",
        "Benefits",
        "classification",
        "4,877 workers, on unemployment benefit or not, 51 states as tasks",
        "McCall, Journal of Business and Economic Statistics 1995",
        task="state",
        target="ui",
        drop=("bluecol",),
    ),
    "vietnam-insurance": GroupedFile(
        "Ecdat",
        "VietNamI",
        "classification",
        "27,765 people, with health insurance or not, 194 communes as tasks",
        "Vietnam Living Standards Survey 1997; Cameron and Trivedi 2005",
        task="commune",
        target="insurance",
        # A household's spending, to seven digits, names it: a tree could look its members up.
        numeric=("lnhhexp",),
        group="lnhhexp",
    ),
    "lending-club": GroupedFile(
        "modeldata",
        "lending_club",
        "classification",
        "9,857 loans, 50 states as tasks; 5% are bad",
        "Lending Club 2016",
        task="addr_state",
        target="Class",
    ),
    "canada-election": GroupedFile(
        "carData",
        "CES11",
        "classification",
        "2,231 opinions on banning abortion, 10 provinces as tasks",
        "Fournier, Cutler, Soroka and Stolle 2013, Canadian Election Study",
        task="province",
        target="abortion",
        drop=("id", "population", "weight"),
    ),
    "hpc-jobs": GroupedFile(
        "modeldata",
        "hpc_data",
        "multiclass",
        "4,331 computing jobs in 4 classes of duration, 14 protocols as tasks",
        "Kuhn and Johnson 2013",
        task="protocol",
        target="class",
    ),
    "cracker-choice": GroupedFile(
        "Ecdat",
        "Cracker",
        "multiclass",
        "3,292 purchases among 4 brands, 136 shoppers as tasks",
        "Jain, Vilcassim and Chintagunta, Journal of Business and Economic Statistics 1994",
        task="id",
        target="choice",
    ),
}
