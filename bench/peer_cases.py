"""The calls of bench/peer_sweep.py, each with what a user of a peer would write for it.

A call is an expression, in which `a` is the input and the other names are those of peer_inputs.py. `xp`, `ndimage`,
`signal` and `skimage` are NumPy, SciPy and scikit-image on the CPU, and CuPy and cuCIM on a GPU.
"""

from collections.abc import Iterator
from typing import NamedTuple

#: For a peer that does the same job by another definition. Only the results' sizes are compared.
ANY = float("inf")
IMAGES = "u8 rgb8 u16 f32 u8:large f32:large u8:narrow f32:narrow"
FEW = "u8 rgb8 u16 f32"
GRAYS = "u8 u16 f32 u8:large f32:large"
STACKS = "u16:stack f32:stack"
NUMBERS = "u8 u16 f32 i32 f64 f16 u8:large f32:large"
REALS = "f32 f64 f16 f32:large"
TABLES = "u8 u16 f32 i32 f64 u8:odd f32:narrow u8:narrow u16:stack f32:stack"
MIRROR = "borderType=cv2.BORDER_REFLECT"


class Call(NamedTuple):
    ours: str
    inputs: str  #: Each is a kind of samples and, unless it is a 1080p frame, a shape.
    tolerance: float  #: A share of the peer's largest result. Unless it is 0, integers get one level more.
    peers: tuple[str, ...]


def call(ours: str, inputs: str, tolerance: float, *peers: str) -> Call:
    return Call(ours, inputs, tolerance, peers)


def reductions() -> Iterator[Call]:
    yield call(
        "tw.sum(a)", NUMBERS, 1e-5, "cv2.sumElems(a)[0]", "float(a.sum(dtype=total))", "float(t.sum(dtype=wide))"
    )
    yield call("tw.mean(a)", "u8 u16 f32 f64", 1e-5, "cv2.mean(a)[0]", "float(a.mean())", "float(t.mean())")
    yield call("tw.stddev(a)", GRAYS + " i32 f64", 1e-4, "cv2.meanStdDev(a)[1]", "float(a.std())", "float(t.std())")
    yield call("tw.max(a)", NUMBERS, 0, "float(a.max())", "float(t.max())")
    yield call("tw.minmax(a)", NUMBERS, 0, "cv2.minMaxLoc(a)[:2]", "(float(a.min()), float(a.max()))")
    yield call("tw.argmax(a)", NUMBERS, 0, "int(a.argmax())", "int(t.argmax())")
    yield call("tw.dot(a, b)", "f32 f64 f32:large", 1e-3, "float(xp.vdot(a, b))", "float(t.ravel() @ u.ravel())")
    yield call("tw.norm(a)", "u8 f32 f64", 1e-3, "cv2.norm(a)", "float(xp.linalg.norm(a))", "float(t.norm())")
    for axis in (0, -1):
        inputs = TABLES + " rgb8"
        yield call(f"tw.sum(a, {axis})", inputs, 1e-4, f"a.sum({axis})", f"t.sum({axis})")
        yield call(f"tw.max(a, {axis})", inputs, 0, f"a.max({axis})", f"t.amax({axis})")
        yield call(f"tw.argmax(a, {axis})", "u8 f32 u16:stack", 0, f"a.argmax({axis})", f"t.argmax({axis})")
        yield call(f"tw.mean(a, {axis})", "u8 f32 " + STACKS, 1e-4, f"a.mean({axis})", f"t.mean({axis})")
        yield call(f"tw.stddev(a, {axis})", "u8 f32 " + STACKS, 1e-4, f"a.std({axis})", f"t.std({axis}, correction=0)")
        yield call(f"tw.median(a, {axis})", "u8 f32 " + STACKS, 1e-6, f"xp.median(a, {axis})")
        yield call(f"tw.scan(a, axis={axis})", "u8 f32 f32:narrow", 1e-3, f"a.cumsum({axis})", f"t.cumsum({axis})")
    yield call("tw.project(a)", STACKS, 0, "a.max(0)", "t.amax(0)")
    yield call("tw.percentile(a, [1, 99])", GRAYS + " i32 f64", 1e-6, "xp.percentile(a, [1, 99]).tolist()")
    yield call("tw.median(a)", "u8 u16 f32", 1e-6, "float(xp.median(a))")
    yield call("tw.summarize(a)['stddev']", "rgb8", 1e-6, "cv2.meanStdDev(a)[1]", "a.std((0, 1)).tolist()")
    yield call(
        "tw.histogram(a, 256, (0, top))[0]",
        NUMBERS,
        0.01,
        "cv2.calcHist([a], [0], None, [256], (0, top))",
        "xp.histogram(a, 256, (0, top))[0]",
        "t.float().histc(256, 0, top)",
    )


def arrays() -> Iterator[Call]:
    yield call("tw.scan(a)", "u8 u16 i32 f32 f64", 1e-3, "a.cumsum()", "t.ravel().cumsum(0)")
    yield call("tw.offsets(a.ravel())[1:]", "i32", 0, "a.cumsum()", "t.ravel().cumsum(0)")
    for share in (2, 128):
        yield call(f"tw.select(a, lt=top / {share})", NUMBERS, 0, f"a[a < cut({share})]", f"t[t < cut({share})]")
    yield call("tw.select(a, ne=0, indices=True)", "mask u8", 0, "xp.flatnonzero(a)", "t.ravel().nonzero()")
    yield call("tw.sort(a)", "u8 u16 i32 f32 f64 f16", 0, "xp.sort(a, None)", "t.ravel().sort().values")
    stable = "xp.argsort(a, None, kind='stable')", "t.ravel().argsort(stable=True)"
    yield call("tw.argsort(a)", "u8 u16 i32 f32", 0, *stable)
    for axis in (0, -1):
        yield call(f"tw.sort(a, {axis})", "u16 f32 f32:narrow", 0, f"xp.sort(a, {axis})", f"t.sort({axis}).values")
    yield call("tw.sort_by_key(a.ravel(), b.ravel()).value", "i32 f32", 0, f"b.ravel()[{stable[0]}]")
    largest = "xp.sort(xp.partition(a.ravel(), -100)[-100:])[::-1]"
    yield call("tw.top_k(a, 100).value", "u16 i32 f32", 0, largest, "t.ravel().topk(100).values")
    counts = "xp.unique(a, return_counts=True)[1]", "t.unique(return_counts=True)[1]"
    yield call("tw.unique(a).count", "u8 u16 i32 f32 labels", 0, *counts)
    yield call("tw.runs(a.ravel()).value", "labels", 0, "run_starts(a.ravel())", "t.unique_consecutive()")
    yield call("tw.bincount(a.ravel())", "u8 u16 i32 labels", 0, "xp.bincount(a.ravel())", "t.ravel().bincount()")
    weighted = "xp.bincount(a.ravel(), weights.ravel())"
    yield call("tw.bincount(a.ravel(), weights.ravel())", "u8 i32 labels", 1e-6, weighted)
    yield call("tw.reduce_by_key(a.ravel(), weights.ravel()).value", "u8 labels", 1e-6, weighted)
    yield call("tw.gather(a.ravel(), order)", "u8 f32 f64", 0, "a.take(order)")
    yield call("tw.scatter(a.ravel(), order)", "u8 f32", 0, "scattered(a.ravel(), order)")
    yield call("tw.invert_permutation(order)", "i32", 0, "scattered(xp.arange(a.size), order)")
    yield call("tw.SearchTree(rising).lower_bound(b.ravel())", "i32 f32", 0, "xp.searchsorted(rising, b.ravel())")
    yield call("tw.fill(spare, 3)", "u8 f32 f32:large", 0, "(spare.fill(3), spare)[1]")
    yield call("tw.iota(xp.empty(a.size, a.dtype))", "i32 f32", 0, "xp.arange(a.size, dtype=a.dtype)")


def points() -> Iterator[Call]:
    yield call("tw.add(a, b)", NUMBERS + " rgb8 u8:narrow", 0, "cv2.add(a, b)", "a + b", "t + u")
    yield call("tw.subtract(a, b)", "u8 u16", 0, "cv2.subtract(a, b)", "xp.maximum(a, b) - b")
    yield call("tw.subtract(a, b[:1])", "f32 f32:narrow f32:stack", 0, "a - b[:1]", "t - u[:1]")
    yield call("tw.multiply(a, b)", REALS, 0, "cv2.multiply(a, b)", "a * b", "t * u")
    yield call("tw.multiply(a, 0.75)", NUMBERS, 1e-3, "cv2.addWeighted(a, 0.75, a, 0, 0)", "like(a * real(0.75))")
    yield call("tw.divide(a, b)", "u16 " + REALS, 1e-6, "a / b", "t / u")
    yield call("tw.negate(a)", "i32 " + REALS, 0, "-a", "-t")
    yield call("tw.cast(a, 'float32')", "u8 u16 i32 f64 f16 u16:large", 0, "a.astype('float32')", "t.float()")
    yield call("tw.cast(a, 'float16')", "f32", 0, "a.astype('float16')", "t.half()")
    bytes_of = "cv2.convertScaleAbs(a, alpha=255 / white)", "(a * real(255 / white) + real(0.5)).astype('uint8')"
    yield call("tw.cast(a, 'uint8', rescale=True)", "u16 f32", 1e-6, *bytes_of)
    yield call("tw.calc('(a - b) / (a + b)', a=a, b=b)", "f32 f64", 1e-6, "(a - b) / (a + b)", "(t - u) / (t + u)")
    yield call("tw.calc('max(a, b)', a=a, b=b)", "u8 u16 f32", 0, "cv2.max(a, b)", "xp.maximum(a, b)")
    for name in ("sqrt", "exp", "log", "sin"):
        yield call(f"tw.calc('{name}(b)', b=b)", "f32 f64", 1e-6, f"xp.{name}(b)", f"u.{name}()")
    yield call("tw.fill_nodata(a, 0)", "f32", 0, "xp.where(xp.isnan(a), 0, a)", "t.nan_to_num()")
    yield call("tw.invert(a)", "u8 rgb8 u16 f32", 0, "skimage.util.invert(a)", "white - a")
    yield call("tw.gamma(a, 0.45)", "f32 f64", 1e-6, "a ** 0.45", "t ** 0.45")
    curve = "like(white * (xp.arange(top) / white) ** 0.45 + 0.5)"
    yield call("tw.gamma(a, 0.45)", "u8 rgb8 u16", 1e-6, f"cv2.LUT(a, {curve})", f"{curve}[a]")
    gray = "cv2.cvtColor(a, cv2.COLOR_RGB2GRAY)", "like(a @ xp.asarray([0.299, 0.587, 0.114], real))"
    yield call("tw.gray(a)", "rgb8 rgb16 rgbf rgb8:large", 1e-4, *gray)
    stretched = "cv2.normalize(a, None, 0, white, cv2.NORM_MINMAX)", "skimage.exposure.rescale_intensity(a)"
    yield call("tw.stretch(a)", IMAGES + " f64", 1e-5, *stretched)
    clipped = "skimage.exposure.rescale_intensity(a, tuple(xp.percentile(a, [1, 99]).tolist()))"
    yield call("tw.stretch(a, percentiles=(1, 99))", FEW, 1e-5, clipped)
    above = "cv2.compare(a, cut(2), cv2.CMP_GT)", "mask_of(a > cut(2))"
    yield call("tw.threshold(a, cut(2))", GRAYS, 0, *above)
    for method in ("otsu", "triangle", "li", "yen"):
        peers = [f"mask_of(a > skimage.filters.threshold_{method}(a))"]
        peers += ["cv2.threshold(a, 0, 255, cv2.THRESH_OTSU)[1]"] * (method == "otsu")
        # On noise, levels that are nearly as good as the best lie on both sides of it.
        yield call(f"tw.threshold(a, '{method}')", "u8 u16 f32", ANY, *peers)
    local = "cv2.adaptiveThreshold(a, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 15, 0)"
    by_mean = "mask_of(a > ndimage.uniform_filter(a, 15, real))"
    yield call("tw.threshold(a, 'local', size=15)", "u8 f32", ANY, local, by_mean)
    equalised = "cv2.createCLAHE().apply(a)", "skimage.exposure.equalize_adapthist(a)"
    yield call("tw.clahe(a)", "u8 u16 u8:large u16:large", ANY, *equalised)
    mapped = "cv2.applyColorMap(a, cv2.COLORMAP_VIRIDIS)", "xp.zeros((256, 3), 'uint8')[a]"
    yield call("tw.colorize(a, map='viridis', range=(0, 255))", "u8", ANY, *mapped)


def geometry() -> Iterator[Call]:
    yield call("tw.transpose(a)", IMAGES + " f64 u8:odd", 0, "cv2.transpose(a)", "a.swapaxes(0, 1).copy()")
    yield call("tw.flip(a, 'x')", IMAGES, 0, "cv2.flip(a, 1)", "a[:, ::-1].copy()", "t.flip(1)")
    yield call("tw.flip(a, 'y')", "u8 f32 u8:narrow", 0, "cv2.flip(a, 0)", "a[::-1].copy()", "t.flip(0)")
    yield call("tw.crop(a, 4, 4, 16, 1000)", "u8", 0, "a[4:1004, 4:20].copy()")
    yield call("tw.crop(a, 100, 50, 1600, 1000)", "u8 rgb8 f32", 0, "a[50:1050, 100:1700].copy()")
    yield call("tw.pick(a, 's', 1)", "rgb8 rgb16 rgbf", 0, "cv2.extractChannel(a, 1)", "a[..., 1].copy()")
    yield call(
        "tw.pick(a, 's', [2, 1, 0])", "rgb8 rgbf", 0, "cv2.cvtColor(a, cv2.COLOR_RGB2BGR)", "a[..., ::-1].copy()"
    )
    yield call("tw.deinterleave(a)[2]", "rgb8 rgbf", 0, "cv2.split(a)[2]", "a.transpose(2, 0, 1).copy()[2]")
    yield call("tw.interleave(a)", "u8:planes f32:planes", 0, "cv2.merge(list(a))", "a.transpose(1, 2, 0).copy()")
    yield call("tw.stack(a, 't', [b])", "u8 f32", 0, "xp.stack([a, b])")
    for border, mode, kind in [("reflect", "symmetric", "REFLECT"), ("constant", "constant", "CONSTANT")]:
        padded = (
            f"cv2.copyMakeBorder(a, 16, 16, 16, 16, cv2.BORDER_{kind})",
            f"xp.pad(a, yx((16, 16), (0, 0)), '{mode}')",
        )
        yield call(f"tw.pad(a, (16,) * 4, border='{border}')", FEW + " u8:narrow", 0, *padded)
    for side, order in [("xz", (1, 0, 2)), ("yz", (2, 0, 1))]:
        yield call(f"tw.reslice(a, '{side}')", STACKS, 0, f"a.transpose{order}.copy()")
    for scale in (0.5, 0.25):
        shrunk = f"cv2.resize(a, None, None, {scale}, {scale}, cv2.INTER_AREA)"
        blocks = f"like(skimage.transform.downscale_local_mean(a, yx({round(1 / scale)}, 1)))"
        yield call(f"tw.resize(a, scale={scale})", IMAGES, 1e-5, shrunk, blocks)
    area = (
        "cv2.resize(a, (224, 224), interpolation=cv2.INTER_AREA)",
        "skimage.transform.resize_local_mean(a, (224, 224))",
    )
    yield call("tw.resize(a, (224, 224))", "f32", 1e-5, *area)
    yield call("tw.resize(a, (224, 224))", "u8 rgb8", 1e-5, area[0], f"like({area[1]} * 255)")
    # The peers' cubics are others than Pillow's.
    for name, kind, degree, tolerance in [
        ("nearest", "NEAREST_EXACT", 0, 0),
        ("linear", "LINEAR", 1, 1e-3),
        ("cubic", "CUBIC", 3, ANY),
    ]:
        zoomed = f"ndimage.zoom(a, yx(2, 1), order={degree}, mode='nearest', grid_mode=True)"
        resized = f"cv2.resize(a, None, None, 2, 2, cv2.INTER_{kind})"
        yield call(f"tw.resize(a, scale=2, interpolation='{name}')", FEW + " u8:narrow", tolerance, resized, zoomed)
    lanczos = "cv2.resize(a, None, None, 1.5, 1.5, cv2.INTER_LANCZOS4)"
    yield call("tw.resize(a, scale=1.5, interpolation='lanczos')", "u8 f32", ANY, lanczos)
    yield call(
        "tw.resize(a, scale=(2, 1, 1))",
        STACKS,
        1e-5,
        "ndimage.zoom(a, (2, 1, 1), order=1, mode='nearest', grid_mode=True)",
    )
    # OpenCV may round positions to 1/32 of a pixel, and at a tie the nearest pixel is either.
    for name, degree, tolerance in [("linear", 1, 1 / 16), ("nearest", 0, ANY)]:
        turned = f"cv2.warpAffine(a, centred, a.shape[1::-1], flags=cv2.INTER_{name.upper()})"
        mapped = f"ndimage.affine_transform(a, backwards, order={degree}, mode='grid-constant')"
        yield call(f"tw.warp(a, turn, interpolation='{name}')", FEW + " f64 u8:large", tolerance, turned, mapped)


def filters() -> Iterator[Call]:
    # SciPy truncates integers after each axis.
    for sigma, inputs in [(1, IMAGES + " f64"), (2, FEW), (8, FEW)]:
        blurred = f"cv2.GaussianBlur(a, ({8 * sigma + 1},) * 2, {sigma}, {MIRROR})"
        yield call(f"tw.gaussian(a, {sigma})", inputs, 0.02, blurred, f"ndimage.gaussian_filter(a, yx({sigma}, 0))")
    yield call("tw.gaussian(a, (2, 2, 2))", STACKS, 1e-4, "ndimage.gaussian_filter(a, 2)")
    blurs = f"a - cv2.GaussianBlur(a, (17, 17), 2, {MIRROR})", "a - ndimage.gaussian_filter(a, 2)"
    yield call("tw.high_pass(a, 2)", "f32", 1e-5, *blurs)
    yield call("tw.laplacian(a, 2)", "f32", 1e-4, "ndimage.gaussian_laplace(a, 2)")
    yield call("tw.gradient(a, 2)", "f32", 1e-4, "ndimage.gaussian_gradient_magnitude(a, 2)")
    for size, inputs in [(3, IMAGES), (15, FEW), (51, FEW)]:
        box = f"xp.ones(({size}, {size}), 'uint8')"
        means = f"cv2.blur(a, ({size}, {size}), {MIRROR})", f"ndimage.uniform_filter(a, yx({size}, 1))"
        yield call(f"tw.mean_filter(a, {size})", inputs, 0.02, *means)
        least = f"cv2.erode(a, {box}, {MIRROR})", f"ndimage.minimum_filter(a, yx({size}, 1))"
        yield call(f"tw.erode(a, {size})", inputs, 0, *least)
    for name, kind, twin in [
        ("dilate", "DILATE", "grey_dilation"),
        ("opening", "OPEN", "grey_opening"),
        ("closing", "CLOSE", "grey_closing"),
        ("tophat", "TOPHAT", "white_tophat"),
    ]:
        shaped = f"cv2.morphologyEx(a, cv2.MORPH_{kind}, xp.ones((5, 5), 'uint8'), {MIRROR})"
        yield call(f"tw.{name}(a, 5)", "u8 u16 f32", 0, shaped, f"ndimage.{twin}(a, 5)")
    for size in (5, 15):
        least = f"cv2.erode(a, disk({size}), {MIRROR})", f"ndimage.minimum_filter(a, footprint=disk({size}))"
        yield call(f"tw.erode(a, {size}, shape='disk')", "u8 u16 f32", 0, *least)
        even = f"disk({size}) / disk({size}).sum()"
        means = f"cv2.filter2D(a, -1, {even}, {MIRROR})", f"ndimage.correlate(a, {even})"
        yield call(f"tw.mean_filter(a, {size}, shape='disk')", "u8 f32", 1e-5, *means)
        boxes = f"cv2.CV_32F, ({size}, {size}), {MIRROR}"
        spreads = (
            f"cv2.sqrBoxFilter(a, {boxes}) - cv2.boxFilter(a, {boxes}) ** 2",
            f"ndimage.uniform_filter(a.astype(real) ** 2, {size}) - ndimage.uniform_filter(a, {size}, real) ** 2",
        )
        yield call(f"tw.variance_filter(a, {size})", "u8 f32", 1e-4, *spreads)
    for size, inputs in [(3, IMAGES), (5, FEW), (9, "u8"), (15, "u8")]:
        medians = f"cv2.medianBlur(a, {size})", f"ndimage.median_filter(a, yx({size}, 1), mode='nearest')"
        yield call(f"tw.median_filter(a, {size}, border='edge')", inputs, 0, *medians)
    for name, twin in [("median_filter", "median"), ("erode", "minimum"), ("mean_filter", "uniform")]:
        yield call(f"tw.{name}(a, (3, 3, 3))", STACKS, 1e-4, f"ndimage.{twin}_filter(a, 3)")
    for size, inputs in [(3, FEW), (7, "u8 f32"), (21, "f32")]:
        kernel = f"kernel({size})"
        sums = (
            f"cv2.filter2D(a, -1, {kernel}, {MIRROR})",
            f"ndimage.convolve(a, xp.asarray({kernel}).reshape(yx({size}, 1)))",
        )
        yield call(f"tw.convolve(a, {kernel})", inputs, 1e-5, *sums)
    yield call("tw.wiener(a, 5, border='constant')", "f32", 1e-4, "signal.wiener(a, 5)")
    yield call("tw.entropy_filter(a, 9)", "u8:small", ANY, "skimage.filters.rank.entropy(a, xp.ones((9, 9), bool))")
    yield call("tw.nl_means(a, 60)", "u8:small", ANY, "cv2.fastNlMeansDenoising(a, h=60, searchWindowSize=23)")


def objects() -> Iterator[Call]:
    labelled = "ndimage.label(a, xp.ones((3,) * a.ndim))[0]", "skimage.measure.label(a)"
    yield call("tw.label(a)", "mask:stack", 0, *labelled)
    # OpenCV numbers its objects in another order.
    yield call("tw.label(a)", "mask mask:large mask:narrow", ANY, "cv2.connectedComponents(a)[1]", *labelled)
    exact = "cv2.distanceTransform(a, cv2.DIST_L2, 0)"
    yield call("tw.distance(a)", "mask mask:large mask:stack", 1e-5, exact, "edt(a)")
    # cuCIM's launch fails on so many rows, and leaves the GPU unusable.
    yield call("tw.distance(a)", "mask:narrow", 1e-5, exact)
    yield call("tw.fill_holes(a)", "mask mask:stack", 0, "mask_of(ndimage.binary_fill_holes(a))")
    yield call("tw.relabel(a)", "labels", 0, "skimage.segmentation.relabel_sequential(a)[0]")
    # Of two labels that are as near, each side takes another.
    yield call("tw.expand_labels(a, 4)", "labels", ANY, "skimage.segmentation.expand_labels(a, 4)")
    large = "a * (xp.bincount(a.ravel()) >= 100)[a]"
    yield call("tw.filter_objects(a, min_pixels=100)", "labels labels:stack", 0, large)
    yield call("tw.filter_objects(a, not_on_border=True)", "labels", 0, "skimage.segmentation.clear_border(a)")
    table = "skimage.measure.regionprops_table(a, weights, ('centroid', 'bbox', 'intensity_mean'))['intensity_mean']"
    yield call("tw.measure(a, intensity=weights)['mean']", "labels labels:stack", 1e-4, table)
    # Only Tilewave marks a plateau once.
    peaks = (
        "cv2.compare(a, cv2.dilate(a, xp.ones((7, 7), 'uint8')), cv2.CMP_EQ)",
        "mask_of(a == ndimage.maximum_filter(a, 7))",
    )
    yield call("tw.maxima(a, size=7)", "u16 f32", ANY, *peaks)
    yield call("tw.watershed(weights, a)", "labels:small", ANY, "skimage.segmentation.watershed(weights, a)")
    yield call("tw.overlay(weights, a)", "labels:small", ANY, "skimage.color.label2rgb(a, weights)")


CALLS = [*reductions(), *arrays(), *points(), *geometry(), *filters(), *objects()]
