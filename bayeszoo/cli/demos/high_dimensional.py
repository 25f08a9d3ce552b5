"""The three problems on high-dimensional data."""

from dataclasses import replace

import numpy as np
import pandas as pd

import bayeszoo as bz
from bayeszoo.cli.commands.fit import ExtraOutput, FitJob
from bayeszoo.cli.commands.hypothesis_tests import analyze_means
from bayeszoo.cli.inputs import load_cached_dataset
from bayeszoo.cli.output import CommandResult, create_report_result
from bayeszoo.reporting.report import Picture


def create_digits_job() -> FitJob:
    """Handwritten digits in four dimensions, by PCA, probabilistic PCA and an autoencoder."""
    table, source = load_cached_dataset("usps")
    if table is None:
        from sklearn.datasets import load_digits

        table = load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
        source += (
            ", so these are the 8 x 8 digits of Alpaydin and Kaynak, which scikit-learn ships."
        )
    x, digit = table.drop(columns="digit"), table["digit"]
    pca, network, model = bz.pca(x, 4), bz.autoencoder(x, 4), bz.PPCA(x, 4)
    pictures = {
        "digits": Picture(
            "Nine images of the digit 3.", lambda: bz.plot_images(x[digit == 3].head(9))
        ),
        "pca": Picture("Principal component scores.", lambda: pca.plot(digit)),
        "picture": Picture(
            "Expected latent variables at the maximum-likelihood fit of PPCA.",
            lambda: model.mle().plot(digit),
        ),
        "autoencoder": Picture("Autoencoder hidden-layer values.", lambda: network.plot(digit)),
    }
    extra = ExtraOutput(
        headline=repr(pca),
        preface=f"{pca}\n{network}\n\nProbabilistic PCA. {model.mle()}",
        pictures=pictures,
    )
    return FitJob(model, source, lambda _: extra)


def run_leukemia_tests() -> CommandResult:
    """Differential gene expression between two types of leukaemia."""
    table, source = load_cached_dataset("golub")
    if table is None:
        rng = np.random.default_rng(1)
        x = rng.normal(size=(72, 3571)) + rng.normal(size=(72, 5)) @ rng.normal(0, 0.3, (5, 3571))
        x[47:, :900] += rng.normal(size=900)
        table = pd.DataFrame(800 * x).add_prefix("gene ").assign(type=["ALL"] * 47 + ["AML"] * 25)
        source += ", so these are simulated, with 900 of the 3,571 genes differing."
    a, b = (table[table["type"] == label].drop(columns="type") for label in ("ALL", "AML"))
    fixed_test, median_test = (
        bz.mmd_test(a, b, beta, level=0.1, random_seed=1) for beta in (2**-28, None)
    )
    report, fields = analyze_means(a, b, {}, {})
    mmd_report = fixed_test._build_report()
    mmd_details = f"With beta = 2^-28. {fixed_test}\n\nWith the median heuristic. {median_test}"
    report = replace(
        report,
        details=f"{report.details}\n\n{mmd_details}",
        model=f"{report.model}\n{mmd_report.model}",
        pictures=report.pictures | {"mmd": mmd_report.pictures["picture"]},
        settings=mmd_report.settings,
    )
    return create_report_result(source, report, fields)


def create_prostate_job() -> FitJob:
    """The elastic net's path and constraint set for prostate-specific antigen."""
    table, source = load_cached_dataset("prostate")
    if table is None:
        from sklearn.datasets import load_diabetes

        table = load_diabetes(as_frame=True, scaled=False).frame
        table["target"] /= table["target"].std()
        source += ", so these are the diabetes data of Efron et al., which scikit-learn ships."
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = bz.ElasticNet(x, y, 0.1)
    unscaled_model = bz.ElasticNet(x, y, 0.1, standardize=False, intercept=False)
    estimates = {
        "As in the assignment: unscaled, with no intercept": unscaled_model.solve(),
        "Standardized coefficients, with an intercept": model.solve().standardized,
    }
    pictures = {
        "path_by_gamma": Picture(
            "Coefficient path against gamma.", lambda: model.plot_path("gamma")
        ),
        "constraint": Picture("Constraint set: corners give sparsity.", model.plot_constraint),
    }
    lines = [
        f"{name}:\n  {', '.join(f'{b:.6f}' for b in beta)}" for name, beta in estimates.items()
    ]
    extra = ExtraOutput(appendix="\n".join(lines), pictures=pictures)
    return FitJob(model, source, lambda _: extra)
