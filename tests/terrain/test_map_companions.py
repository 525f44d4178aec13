"""Reading a map opens no other file than its own, and never the network."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import rasterio

from terrain import Heightmap
from tests.support import INPUTS, collect, environment


@pytest.fixture
def server():
    """One of our own, which notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found.asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as found:
        found.asked, found.url = [], f"http://127.0.0.1:{found.server_port}"
        threading.Thread(target=found.serve_forever, args=[0.01], daemon=True).start()
        yield found
        found.shutdown()


def write(path, values, crs="EPSG:26915", corner=(500_000, 4_500_000), cell=1.0):
    place = rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])
    with rasterio.open(path, "w", "GTiff", *values.shape, 1, crs, place, "float32") as file:
        file.write(values.astype("float32"), 1)
    return path


def vrt(source):
    flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
    band = f'<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>{source}</SourceFilename>'
    return f'<VRTDataset rasterXSize="40" rasterYSize="40">{flags}{band}</SimpleSource></VRTRasterBand></VRTDataset>'


@pytest.mark.parametrize("name", ["site.tif.msk", "site.TIF.Msk", "site.tif.ovr", "site.aux", "site.tif.msk.ovr"])
@pytest.mark.parametrize("start", ["", "EHFA_HEADER_TAG"])
def test_a_companion_that_could_name_other_files_is_refused(name, start, tmp_path):
    site = write(tmp_path / "site.tif", np.zeros((40, 40)))
    (tmp_path / name).write_text(start + vrt(INPUTS / "north_up.tif"))
    with pytest.raises(ValueError, match=f"{name} is no real"):
        Heightmap(str(site)).ground("any")


@pytest.mark.parametrize("where", ["tag", "xml"])
def test_so_is_a_map_that_names_its_overviews(where, tmp_path):
    site = write(tmp_path / "site.tif", np.zeros((40, 40)))
    if where == "tag":
        with rasterio.open(site, "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE="other.vrt")
    else:
        named = '<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">other.vrt</MDI></Metadata>'
        (tmp_path / "site.tif.aux.xml").write_text(f"<PAMDataset>{named}</PAMDataset>")
    with pytest.raises(ValueError, match="names another file"):
        Heightmap(str(site)).ground("any")


def test_a_real_mask_and_real_overviews_still_count(tmp_path):
    heights_m = np.zeros((40, 40))
    heights_m[5, 5] = 900
    site = write(tmp_path / "site.tif", heights_m)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False, TIFF_USE_OVR=True), rasterio.open(site, "r+") as file:
        file.write_mask(heights_m == 0)
        file.build_overviews([2])
    assert {"site.tif.msk", "site.tif.ovr"} <= {path.name for path in tmp_path.iterdir()}
    assert np.ptp(Heightmap(str(site)).ground("any").heights_m) == 0


@pytest.mark.slow
def test_converting_coordinates_downloads_no_grid(tmp_path, server):
    """From NAD27 to NAD83, PROJ would fetch one."""
    site = write(tmp_path / "site.tif", np.zeros((40, 40)))
    cover = write(tmp_path / "cover.tif", np.full((40, 40), 0.5), "EPSG:26715", (499_000, 4_501_000), 50.0)
    keys = "terrain=heightmap", f"terrain.path={site}", f"terrain.friction_path={cover}", "dry_run=true"
    online = environment(
        PROJ_NETWORK="ON", PROJ_NETWORK_ENDPOINT=server.url, PROJ_USER_WRITABLE_DIRECTORY=str(tmp_path)
    )
    collect(tmp_path / "out", *keys, env=online)
    assert server.asked == []
