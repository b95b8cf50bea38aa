"""What a tree chooses for itself: the column under "auto" and "gain_ratio", and the cross-validated alpha."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearwood as nw
from nearwood import reference
from nearwood.reference import choice
from nearwood.reference.content_order import Example
from nearwood.reference.pruning_folds import candidate_alphas, cross_validate
from property_checks import effort
from property_tables import pick, seeds
from property_trees import CART, CRITERIA, Training, outline, random_training, rival_columns, trainings


@pytest.mark.parametrize("criterion", ["gain_ratio", "auto"])
@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_the_naive_tree_where_no_splits_tie(criterion, seed):
    case, options = rival_columns(seed), {"criterion": criterion, "min_samples_leaf": 4}
    assert outline(case.fit(**options).to_dict()) == outline(reference.grow(case.X, case.y, case.weights, **options))


def test_the_first_of_equal_columns_wins():
    case = rival_columns(0)
    twice = Training([row * 2 for row in case.X], case.y, case.sample_weight)
    tree = reference.Tree(twice.fit(criterion="auto").to_dict())
    assert max(tree.position(node) for node in tree.nodes if "feature" in node) < len(case.X[0])


@pytest.mark.parametrize(("other_rows", "leaves"), [(47, 5), (48, 2)])
def test_only_a_node_with_over_a_quarter_of_the_rows_gets_a_try(other_rows, leaves):
    """In 16 rows the class is the XOR of two columns, and neither gains anything alone."""
    X = [[0, a, b] for a in (0, 1) for b in (0, 1)] * 4 + [[1, 0.5, 0.5]] * other_rows
    case = Training(X, [2 if other else a ^ b for other, a, b in X])
    model = case.fit(criterion="auto")
    assert model.get_n_leaves() == leaves
    assert outline(model.to_dict()) == outline(reference.grow(case.X, case.y, criterion="auto"))


@given(case=seeds.map(rival_columns))
def test_every_node_of_an_automatic_tree_follows_the_rules(case):
    leaf = pick(case.rng, (1, 1, 4))
    assert case.problems(case.fit(criterion="auto", min_samples_leaf=leaf), fully_grown=True) == []


@effort(0.5)
@given(case=seeds.map(lambda seed: rival_columns(seed, 40)), criterion=st.sampled_from(CRITERIA))
def test_the_check_accepts_the_naive_tree(case, criterion):
    weights = pick(case.rng, (None, case.weights))
    tree = reference.grow(case.X, case.y, weights, criterion=criterion)
    assert reference.check_splits(tree, case.X, case.y, weights, fully_grown=True) == []


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("BITS_PER_CATEGORY", 0.5, "gain"),
        ("MOST_EXTRA_BITS", 0, "gain"),
        ("CREDIT_BITS", 0, "gain"),
        ("MEMORY", 0.4, "gain"),
        ("NEARLY", 0, "less than the mean"),
        ("LARGE_SHARE", 0, "too few rows for a try"),
        ("LARGE_SHARE", 1, "should have been split"),
    ],
)
def test_the_check_notices_a_tree_that_was_grown_by_other_rules(name, value, complaint, monkeypatch):
    def complaints(case):
        with monkeypatch.context() as patch:
            patch.setattr(choice, name, value)
            tree = reference.grow(case.X, case.y, case.weights, criterion="auto")
        return reference.check_splits(tree, case.X, case.y, case.weights, fully_grown=True)

    assert any(complaint in problem for seed in range(30) for problem in complaints(rival_columns(seed)))


def test_verify_notices_a_tree_that_chose_other_columns():
    case = rival_columns(0)
    train = (case.X, case.y, case.sample_weight)
    assert nw.verify(nw.TreeClassifier().fit(*train), case.X, train=train).ok
    passed_off = nw.TreeClassifier.from_dict(case.fit(criterion="entropy").to_dict() | {"criterion": "auto"})
    assert any("gain" in mismatch.actual for mismatch in nw.verify(passed_off, case.X, train=train).mismatches)


def assert_alpha_is_cross_validated(case, grow, **options):
    model = case.fit(**options, pruning="cost_complexity")
    chosen = model.best_params_["ccp_alpha"]
    # Another test holds the path against the reference. Its last bits decide how many alphas there are.
    alphas = candidate_alphas(model.cost_complexity_pruning_path(case.X, case.y, case.sample_weight).ccp_alphas)
    assert chosen in alphas
    if len(alphas) == 1:
        return

    rows = reference.Tree(model.to_dict()).read(case.X)
    examples = [example for example in map(Example, rows, case.y, case.weights, case.y) if example.weight > 0]
    losses = dict(zip(alphas, cross_validate(examples, alphas, grow), strict=True))
    # The library rounds each weight to 2⁻⁶⁰ of the total, which can undo a tie only between fractions.
    weights = {float(example.weight) for example in examples}
    is_exact = len(weights) == 1 or all(weight.is_integer() and weight < 2**40 for weight in weights)
    rounding = 0 if is_exact else Fraction(math.fsum(case.weights) * 1e-15)
    for alpha, loss in losses.items():
        lead = loss.most + rounding - losses[chosen].least
        assert lead > 0 if alpha > chosen else lead >= 0, f"{alpha} is a better alpha than {chosen}"


@effort(2)
@given(case=trainings(), criterion=st.sampled_from(CRITERIA))
def test_the_alpha_errs_least_on_held_out_rows(case, criterion):
    options = {"criterion": criterion, "min_samples_leaf": pick(case.rng, (1, 3)), "max_depth": pick(case.rng, (3, 5))}

    def grow(X, y, weights):
        # Equally good splits are a matter of rounding, so the library grows the folds' trees.
        return nw.TreeClassifier(**CART | options).fit(X, y, weights).to_dict()

    assert_alpha_is_cross_validated(case, grow, **options)


@pytest.mark.parametrize("seed", range(6))
def test_the_alpha_of_a_gini_tree_on_numbers_is_the_naive_one(seed):
    case = random_training(np.random.default_rng(seed), 70, 2, 2 + seed % 2, mixed=False, weighted=False)
    assert_alpha_is_cross_validated(case, reference.grow)


def test_whole_weights_tie_exactly_and_the_smaller_tree_wins():
    X = [[x] for x in (0, 4, 3, 3, 1, 0, 5, 4, 1, 1, 4, 2)]
    case = Training(X, [1, 1, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1], [3, 1, 2, 1, 3, 3, 3, 1, 2, 1, 1, 3])
    assert_alpha_is_cross_validated(case, reference.grow)
    assert case.fit(pruning="cost_complexity").get_n_leaves() == 1
