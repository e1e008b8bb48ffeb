"""Times cross-validation beside ikpls, scikit-learn and R, and checks that the results agree.

    python benchmarks/validation.py [curves] [drawn] [loop] [r] [nested] [tall] [others] [memory]

ikpls runs with whichever algorithm and number of processes is fastest for the case, its worker
processes already started. Where a peer would take minutes, it runs some of the folds, its time is
scaled up to all of them, and the row is marked with "~".
"""

import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import islice, product
from statistics import geometric_mean

import numpy as np
import peers

from course import PCR, PLS, Polynomial, complexity_curve, double_cv, permutation_test, splits
from course.validation import progress
from course.validation.permutation import shuffles

COUNT = 20
SHAPES = [(50, 400), (215, 100), (100, 2000), (500, 500), (1000, 1000)]
IKPLS_SETTINGS = [{"algorithm": a, "n_jobs": jobs} for jobs in (1, 2) for a in (1, 2)]


def spectra(n, p):
    """Simulated mixtures of 30 bands, with noise in the spectra and in the response."""
    random = np.random.default_rng(n + p)
    centres, widths = random.uniform(0, 1, (30, 1)), random.uniform(0.01, 0.1, (30, 1))
    bands = np.exp(-(((np.linspace(0, 1, p) - centres) / widths) ** 2))
    amounts = random.lognormal(0, 0.4, (n, 30))
    X = amounts @ bands + random.normal(0, 0.01, (n, p))
    return X, amounts[:, :3].sum(axis=1) + random.normal(0, 0.05, n)


def timed(call, budget=0.5):
    """The best time of as many runs as fit in the budget, and the result."""
    time.sleep(0.2)  # lets the previous contestant's idle BLAS threads stop spinning
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_ikpls(call):
    return min((timed(partial(call, **each)) for each in IKPLS_SETTINGS), key=lambda run: run[0])


def compare(case, ours, theirs, tolerance=1e-6):
    np.testing.assert_allclose(ours[1], theirs[1], rtol=tolerance, err_msg=case)
    ratio = theirs[0] / ours[0]
    print(f"  {case:44} {ours[0] * 1e3:9.1f} ms {theirs[0] * 1e3:11.1f} ms {ratio:8.1f}×")
    return ratio


def verdict(name, value, target):
    print(f"  {name}: {value:.1f}× (target {target}×): {'met' if value >= target else 'MISSED'}")


def cases(shapes=SHAPES, schemes=("10-fold", "leave-one-out")):
    for (n, p), scheme, scale in product(shapes, schemes, (False, True)):
        folds = splits.kfold(n, 10) if scheme == "10-fold" else splits.leave_one_out(n)
        yield f"{n} × {p}, {scheme}{', scaled' * scale}", *spectra(n, p), folds, scale


def our_curve(model, X, y, folds):
    return timed(lambda: complexity_curve(model, X, y, cv=folds).rmsecv[1:])


def beside_ikpls(shapes, schemes):
    return [
        compare(
            case,
            our_curve(PLS(COUNT, scale), X, y, folds),
            best_ikpls(partial(peers.ikpls_curve, X, y, COUNT, folds, scale)),
        )
        for case, X, y, folds, scale in cases(shapes, schemes)
    ]


def beside_sklearn(case, method, model, X, y, folds, scale):
    count = model.degree if method == "polynomial" else COUNT
    some = folds[: max(2, 1_000_000 // X.size)][:50]
    seconds, curve = timed(partial(peers.sklearn_curve, method, X, y, count, some, scale))
    if method == "pcr":  # the solver that PCA picks by default is approximate
        curve = peers.sklearn_curve(method, X, y, count, some[:1], scale, svd_solver="full")
    ours = complexity_curve(model, X, y, cv=some[:1] if method == "pcr" else some).rmsecv[1:]
    return compare(
        case + " ~" * (len(some) < len(folds)),
        (our_curve(model, X, y, folds)[0], ours),
        (seconds * len(folds) / len(some), curve),
    )


def curves():
    """PLS curves to 20 components, beside ikpls"""
    ratios = beside_ikpls(SHAPES, ("10-fold", "leave-one-out"))
    verdict("geometric mean", geometric_mean(ratios), 5)
    verdict("lowest", min(ratios), 2)


def drawn():
    """PLS curves on shapes, folds and counts that are drawn afresh in each run, beside ikpls"""
    random, ratios = np.random.default_rng(), []
    while len(ratios) < 24:
        n, p = np.exp(random.uniform(np.log([40, 30]), np.log([3000, 3000]))).astype(int).tolist()
        k, scale = int(random.choice([5, 10, 20, n])), bool(random.integers(2))
        if n * p > (300_000 if k == n else 2_000_000):  # or ikpls takes minutes
            continue
        X, y, folds, count = *spectra(n, p), splits.kfold(n, k), int(random.integers(10, 26))
        case = f"{n} × {p}, {k} folds, to {count}{', scaled' * scale}"
        theirs = best_ikpls(partial(peers.ikpls_curve, X, y, count, folds, scale))
        ratios.append(compare(case, our_curve(PLS(count, scale), X, y, folds), theirs))
    verdict("geometric mean", geometric_mean(ratios), 5)
    verdict("geometric mean, against the aim", geometric_mean(ratios), 8)
    verdict("lowest", min(ratios), 2)


def loop():
    """PLS curves, beside scikit-learn's cross_val_predict for each count"""
    ratios = [beside_sklearn(c, "pls", PLS(COUNT, s), X, y, f, s) for c, X, y, f, s in cases()]
    verdict("geometric mean", geometric_mean(ratios), 100)
    verdict("lowest", min(ratios), 100)


def r():
    """PLS curves, beside R's pls"""
    if not shutil.which("Rscript"):
        print("  R is not installed")
        return
    for case, X, y, folds, scale in [
        *cases(schemes=["10-fold"]),
        *cases(SHAPES[:3], ["leave-one-out"]),
    ]:
        theirs = peers.r_curve(X, y, COUNT, folds, scale)
        compare(case, our_curve(PLS(COUNT, scale), X, y, folds), theirs)


def nested():
    """Repeated double CV and the permutation test, beside ikpls"""
    doubles, permutations = [], []
    for n, p in [(50, 400), (215, 100), (500, 500)]:
        X, y = spectra(n, p)
        folds = splits.kfold(n, 10)

        def our_double(X=X, y=y):
            return double_cv(PLS(COUNT), X, y, repeats=10).rmsep

        def our_shuffles(X=X, y=y):
            test = permutation_test(PLS(COUNT), X, y, cv=10, n_permutations=49)
            return [test.observed, *test.shuffled]

        def their_shuffles(X=X, y=y, folds=folds, **settings):
            each = [y, *(y[rows] for rows in islice(shuffles(y, None, 0), 49))]
            return [peers.ikpls_curve(X, one, COUNT, folds, False, **settings)[-1] for one in each]

        theirs = best_ikpls(partial(peers.ikpls_double_cv, X, y, COUNT, 10))
        doubles.append(compare(f"{n} × {p}, 10 × 4 × 10 folds", timed(our_double), theirs))
        theirs = best_ikpls(their_shuffles)
        permutations.append(compare(f"{n} × {p}, 49 shuffles", timed(our_shuffles), theirs))
    verdict("double CV, lowest", min(doubles), 3)
    verdict("permutation test, lowest", min(permutations), 3)


def tall():
    """PLS curves on tall data, beside ikpls"""
    ratios = beside_ikpls([(5000, 50), (20_000, 200), (100_000, 50)], ["10-fold"])
    ratios += beside_ikpls([(3000, 100)], ["leave-one-out"])
    verdict("lowest", min(ratios), 2)


def others():
    """PCR and polynomial curves, beside scikit-learn's cross_val_predict for each complexity"""
    pcr = [*cases(schemes=["10-fold"]), *cases(SHAPES[:2], ["leave-one-out"])]
    ratios = [beside_sklearn(f"PCR {c}", "pcr", PCR(COUNT, s), X, y, f, s) for c, X, y, f, s in pcr]
    verdict("PCR, lowest", min(ratios), 20)
    ratios = []
    for n, k in [(30, 10), (30, 30), (250, 10), (250, 250), (5000, 10)]:
        x = np.random.default_rng(n).uniform(-1, 1, (n, 1))
        y = np.sin(3 * x[:, 0]) + np.random.default_rng(k).normal(0, 0.1, n)
        case, folds = f"degree 10, {n} rows, {k} folds", splits.kfold(n, k)
        ratios.append(beside_sklearn(case, "polynomial", Polynomial(10), x, y, folds, False))
    verdict("polynomials, lowest", min(ratios), 20)
    for n, p in [(60, 700), (200, 100), (2000, 100)]:
        tests = (partial(permutation_test, kind(10), *spectra(n, p)) for kind in (PCR, PLS))
        times = np.divide(*(timed(test)[0] for test in tests))
        print(f"  {n} × {p}: PCR's permutation test takes {times:.1f} times PLS's (target 3)")


def memory():
    """Leave-one-out on 5,000 × 500, in a process of its own"""
    program = (
        "import resource, validation as v; X, y = v.spectra(5000, 500);"
        "v.progress.PATIENCE_SECONDS = 1e9;"
        "v.complexity_curve(v.PLS(20, True), X, y, cv=v.splits.leave_one_out(5000));"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=sys.path[0], text=True)
    peak = int(printed.split()[-1])
    print(f"  peak {peak} MB (target under 1,000): {'met' if peak < 1000 else 'MISSED'}")


if __name__ == "__main__":
    progress.PATIENCE_SECONDS = float("inf")
    parts = {part.__name__: part for part in (memory, curves, drawn, loop, r, nested, tall, others)}
    for name in sys.argv[1:] or parts:
        print(f"{parts[name].__doc__} (ours, theirs, ratio)")
        parts[name]()
