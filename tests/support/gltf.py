"""Builds glTF files piece by piece."""

import base64
import json

KHR = "KHR_gaussian_splatting"
COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}


class Gltf:
    def __init__(self):
        self.root = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "meshes": []}
        self.root |= {"scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}]}
        self.data = b""

    def view(self, data, **properties):
        self.root["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)})
        self.root["bufferViews"][-1] |= properties
        self.data += data + bytes(-len(data) % 4)
        return len(self.root["bufferViews"]) - 1

    def accessor(self, values, **properties):
        kind = "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}"
        accessor = {"type": kind, "count": len(values), "componentType": COMPONENTS[values.dtype.name]}
        self.root["accessors"].append(accessor | {"bufferView": self.view(values.tobytes())} | properties)
        return len(self.root["accessors"]) - 1

    def primitive(self, splats, prefix=f"{KHR}:", **settings):
        """Added to the first mesh."""
        arrays = {"ROTATION": splats.rotation[:, [1, 2, 3, 0]], "SCALE": splats.scale, "OPACITY": splats.opacity}
        for band in range(splats.degree + 1):
            arrays |= {f"SH_DEGREE_{band}_COEF_{k}": splats.sh[:, band * band + k] for k in range(2 * band + 1)}
        attributes = {"POSITION": self.accessor(splats.position)}
        attributes |= {prefix + name: self.accessor(values) for name, values in arrays.items()}
        return self.add({"mode": 0, "attributes": attributes, "extensions": {KHR: settings}})

    def add(self, primitive):
        self.root["meshes"] = self.root["meshes"] or [{"primitives": []}]
        self.root["meshes"][0]["primitives"].append(primitive)
        return primitive

    def document(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return self.root | {"buffers": [{"uri": uri, "byteLength": len(self.data)}]}

    def save(self, path, uri=None):
        path.write_text(json.dumps(self.document(uri)))
        return path
