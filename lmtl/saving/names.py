"""The classes that a model file can hold, and the names that it knows them by.

A name never changes: when its class moves or is renamed, only the right-hand side does.
"""

from importlib import import_module
from typing import Any

from lmtl.registry import LEARNERS

#: Each name's "module:Class", under lmtl. A learner is saved under its name in the registry.
CLASSES = {name: f"learners.{entry.path}" for name, entry in LEARNERS.items()} | {
    "core.Scaling": "scaling.units:Scaling",
    "core.Fence": "scaling.fence:Fence",
    "core.OneAgainstRest": "learners.one_against_rest:OneAgainstRest",
    "core.Temperature": "learners.temperature:Temperature",
    "core.Floor": "targets.floor:Floor",
    "core.Samples": "samples:Samples",
    "core.History": "learners.history:History",
    "core.TargetUnits": "targets.units:TargetUnits",
    "core.TaskIndex": "task_ids:TaskIndex",
    "core.TaskData": "task_data:TaskData",
    "core.Entry": "registry:Entry",
    "intervals.Intervals": "intervals.intervals:Intervals",
    "intervals.Quantiles": "intervals.quantiles:Quantiles",
    "intervals.ByPrediction": "intervals.spread:ByPrediction",
    "intervals.BySize": "intervals.spread:BySize",
    "intervals.ByTask": "intervals.spread:ByTask",
    "reference.PerTask": "learners.reference.per_task:PerTask",
    "reference.Trees": "learners.reference.trees:Trees",
    "auto.Tuning": "learners.auto.additive.fitting:Tuning",
    "mixed.Variances": "learners.mixed.estimation:Variances",
    "mixed.Effects": "learners.mixed.effects:Effects",
    "auto.Additive": "learners.auto.additive.member:Additive",
    "auto.Basis": "learners.auto.additive.basis:Basis",
    "auto.Blend": "learners.auto.blend:Blend",
    "auto.Boosters": "learners.auto.trees.boosters:Boosters",
    "auto.Calibration": "learners.auto.calibration:Calibration",
    "auto.ClassCalibration": "learners.auto.classes:ClassCalibration",
    "auto.Hyperparameters": "learners.auto.process.tuning:Hyperparameters",
    "auto.Inputs": "learners.auto.trees.inputs:Inputs",
    "auto.Interaction": "learners.auto.additive.interactions:Interaction",
    "auto.Interactions": "learners.auto.additive.interactions:Interactions",
    "auto.Preparation": "learners.auto.preparation:Preparation",
    "auto.Process": "learners.auto.process.member:Process",
    "auto.Selection": "learners.auto.selection:Selection",
    "auto.Table": "learners.auto.table:Table",
    "auto.Trees": "learners.auto.trees.boosters:Trees",
    "auto.Tuned": "learners.auto.process.member:Tuned",
    "auto.TaskCovariance": "learners.auto.process.covariance:TaskCovariance",
    "auto.Centred": "learners.auto.encoders:Centred",
    "auto.NormalScores": "learners.auto.encoders:NormalScores",
    "auto.Scaled": "learners.auto.encoders:Scaled",
    "auto.Kernel": "learners.auto.process.kernel:Kernel",
    "auto.View": "learners.auto.process.kernel:View",
    "auto.Predictor": "learners.auto.process.predictor:Predictor",
    "auto.TextRows": "learners.auto.text_rows:TextRows",
    "auto.TaskWeights": "learners.auto.process.weights:TaskWeights",
    "kernel.AlignedRelation": "learners.kernel._alignment:AlignedRelation",
    "kernel.Average": "learners.kernel._average:Average",
    "kernel.BlockTable": "learners.kernel._blocks:BlockTable",
    "kernel.Drift": "learners.kernel._drift:Drift",
    "kernel.DeferredTable": "learners.kernel._deferred:DeferredTable",
    "kernel.Machine": "learners.kernel._machine:Machine",
    "kernel.Eviction": "learners.kernel._evictions:Eviction",
    "kernel.RandomEviction": "learners.kernel._evictions:RandomEviction",
    "kernel.ShrinkingEviction": "learners.kernel._evictions:ShrinkingEviction",
    "kernel.ScoredEviction": "learners.kernel._evictions:ScoredEviction",
    "kernel.ListTable": "learners.kernel._lists:ListTable",
    "kernel.EntryListTable": "learners.kernel._lists:EntryListTable",
    "kernel.AllTasksEviction": "learners.kernel._margins:AllTasksEviction",
    "kernel.OwnTaskEviction": "learners.kernel._margins:OwnTaskEviction",
    "kernel.ProjectingEviction": "learners.kernel._projection:ProjectingEviction",
    "kernel.ExpRelation": "learners.kernel._relations:ExpRelation",
    "kernel.Gradient": "learners.kernel._relations:Gradient",
    "kernel.Relation": "learners.kernel._relations:Relation",
    "kernel.SumRelation": "learners.kernel._relations:SumRelation",
    "kernel.AttentionRelation": "learners.kernel._spreading:AttentionRelation",
    "kernel.CovarianceRelation": "learners.kernel._spreading:CovarianceRelation",
    "kernel.PassiveAggressiveStep": "learners.kernel._steps:PassiveAggressiveStep",
    "kernel.PerceptronStep": "learners.kernel._steps:PerceptronStep",
    "kernel.Sums": "learners.kernel._sums:Sums",
    "kernel.SupportSet": "learners.kernel._sums:SupportSet",
    "kernel.SpreadSupportSet": "learners.kernel._sums:SpreadSupportSet",
    "kernel.UnsharedSupportSet": "learners.kernel._sums:UnsharedSupportSet",
    "kernel.TwoStageEviction": "learners.kernel._two_stage:TwoStageEviction",
    "kernel.FeatureMap": "learners.kernel.features:FeatureMap",
    "lifelong.BasisState": "learners.lifelong.basis:BasisState",
    "lifelong.LabelHistory": "learners.lifelong.stream_targets:LabelHistory",
    "lifelong.MeanTreeState": "learners.lifelong.regions:MeanTreeState",
    "lifelong.Ranges": "learners.lifelong.ranges:Ranges",
    "lifelong.Region": "learners.lifelong.regions:Region",
    "lifelong.SplitTreeState": "learners.lifelong.regions:SplitTreeState",
    "lifelong.Reservoir": "learners.lifelong.reservoir:Reservoir",
    "lifelong.Summaries": "learners.lifelong.summaries:Summaries",
    "estimators.Classifier": "data_loaders.estimators.classifier:MultitaskClassifier",
    "estimators.Reader": "data_loaders.estimators.reading:Reader",
    "estimators.Regressor": "data_loaders.estimators.regressor:MultitaskRegressor",
    "files.Examples": "data_loaders.file_model.examples:Examples",
    "files.History": "data_loaders.file_model.history:FileHistory",
    "files.Model": "data_loaders.file_model.model:FileModel",
    "files.LogTfIdf": "data_loaders.tf_idf:LogTfIdf",
    "files.RawInputs": "data_loaders.user_files.inputs:RawInputs",
    "files.DateStyle": "data_loaders.user_files.layout:DateStyle",
    "files.Lags": "data_loaders.user_files.layout:Lags",
    "files.Layout": "data_loaders.user_files.layout:FileLayout",
    "files.NumberStyle": "data_loaders.user_files.cells.number_style:NumberStyle",
    "files.SpareColumns": "data_loaders.user_files.spare:SpareColumns",
    "files.Target": "data_loaders.user_files.layout:Target",
    "files.NumberCoder": "data_loaders.user_files.preprocessing.numbers:NumberCoder",
    "files.OwnUnitsPreprocessor": (
        "data_loaders.user_files.preprocessing.own_units:OwnUnitsPreprocessor"
    ),
    "files.TablePreprocessor": "data_loaders.user_files.preprocessing.table:TablePreprocessor",
    "files.Vocabulary": "data_loaders.user_files.preprocessing.terms:Vocabulary",
    "files.UserData": "data_loaders.user_files.user_data:UserData",
    "shift.BlankProfile": "data_loaders.file_model.shift.blanks:BlankProfile",
    "shift.CategoryProfile": "data_loaders.file_model.shift.terms:CategoryProfile",
    "shift.NumberProfile": "data_loaders.file_model.shift.numbers:NumberProfile",
    "shift.Profile": "data_loaders.file_model.shift.profile:Profile",
    "shift.TextProfile": "data_loaders.file_model.shift.terms:TextProfile",
}
_NAMES = {f"lmtl.{path}": name for name, path in CLASSES.items()}


class UnknownClass(LookupError):
    """A file holds a name that is not in the table."""


def class_named(name: str) -> Any:
    if name not in CLASSES:
        raise UnknownClass(name)
    module, _, class_name = CLASSES[name].partition(":")
    return getattr(import_module(f"lmtl.{module}"), class_name)


def name_of(cls: type) -> str | None:
    return _NAMES.get(f"{cls.__module__}:{cls.__qualname__}")
