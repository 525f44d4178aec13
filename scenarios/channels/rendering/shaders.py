"""The renderer's programs. A software driver's time goes into fragments, and most of those are the ground's."""

import functools
from typing import Any

from scenarios.channels.rendering.device import context

MOST_MESHES = 64

_PLACE = f"""
uniform mat4 poses[{MOST_MESHES}];
uniform mat4 to_clip;
in vec3 position;
in float mesh;
"""
_SHADOW_VERTEX = _PLACE + "void main() { gl_Position = to_clip * (poses[int(mesh)] * vec4(position, 1)); }"

# Colours are sRGB, and light adds up in their squares. With a texture, a colour is a place in that.
_THING_VERTEX = """
uniform mat4 to_shadow;
uniform vec3 eye, to_lamp, sky, bounce;
uniform float ground_m;
in vec3 normal, colour;
out vec3 albedo, unlit, in_shadow_map;
out vec2 cosines;
#if OUTDOORS
out vec2 in_pattern;
out vec3 from_eye;
const float LIFT_M = 0.1;
#else
const float LIFT_M = 0.005;
#endif
void main() {
    vec4 point = poses[int(mesh)] * vec4(position, 1);
    vec3 n = mat3(poses[int(mesh)]) * normal, to_eye = normalize(eye - point.xyz);
#if OUTDOORS
    n = normalize(n);
    in_pattern = 0.7 * (abs(normal.z) > 0.6 ? position.xy : abs(normal.x) > abs(normal.y) ? position.yz : position.xz);
    from_eye = point.xyz - eye;
#endif
    float facing = max(dot(n, to_eye), 0), grazing = (1 - facing) * (1 - facing);
    float open = 0.6 + 0.4 * clamp(25 * abs(point.z - ground_m), 0, 1);
    albedo = colour * colour;
    vec3 around = mix(bounce, sky, 0.5 + 0.5 * n.z) * open + 0.45 * sky * facing * facing;
    unlit = albedo * around + sky * (0.02 + 0.2 * grazing * grazing);
#if TEXTURED
    albedo = colour;
    unlit = around;
#endif
    cosines = vec2(dot(n, to_lamp), dot(n, normalize(to_lamp + to_eye)));
    vec4 seen = to_shadow * (point + vec4(LIFT_M * n, 0));
    in_shadow_map = 0.5 * seen.xyz + 0.5;
    gl_Position = to_clip * point;
}"""
_THING_FRAGMENT = """
uniform sampler2DShadow shadows;
uniform sampler2D printed;
uniform vec3 lamp;
in vec3 albedo, unlit, in_shadow_map;
in vec2 cosines;
out vec4 shade;
#if OUTDOORS
uniform sampler2D pattern;
uniform float grain, haze_per_m;
uniform vec3 haze;
in vec2 in_pattern;
in vec3 from_eye;
#endif
void main() {
    float lit = texture(shadows, in_shadow_map) * max(cosines.x, 0), glint = max(cosines.y, 0);
    glint *= glint; glint *= glint; glint *= glint; glint *= glint; glint *= glint;
#if OUTDOORS
    vec4 detail = texture(pattern, in_pattern);
    float rough = mix(1, 4 * detail.g * detail.a, grain);
    vec3 light = rough * unlit + lamp * lit * (rough * albedo + 0.12 * (1 - grain) * glint);
    shade = vec4(sqrt(mix(haze, light, exp(-haze_per_m * length(from_eye)))), 1);
#elif TEXTURED
    vec3 colour = texture(printed, albedo.xy).rgb;
    shade = vec4(sqrt(colour * colour * (unlit + lamp * lit) + 0.2 * lamp * lit * glint), 1);
#else
    shade = vec4(sqrt(unlit + lamp * lit * (albedo + 0.4 * glint)), 1);
#endif
}"""

# The ground faces up, so its light is one of two colours, or a mix at a shadow's edge.
_GROUND_VERTEX = """
uniform mat4 to_shadow;
uniform vec3 to_lamp, lamp, sky, bounce;
uniform float repeats_per_m;
in vec3 normal, colour;
flat out vec3 in_shade, in_light;
out vec3 in_shadow_map;
out vec2 in_pattern;
void main() {
    vec3 around = colour * colour * mix(bounce, sky, 0.5 + 0.5 * normal.z);
    in_shade = sqrt(around);
    in_light = sqrt(around + colour * colour * lamp * max(dot(normal, to_lamp), 0));
    in_shadow_map = 0.5 * (to_shadow * vec4(position, 1)).xyz + 0.5;
    in_pattern = repeats_per_m * position.xy;
    gl_Position = to_clip * vec4(position, 1);
}"""
_GROUND_FRAGMENT = """
uniform sampler2DShadow shadows;
uniform sampler2D pattern;
flat in vec3 in_shade, in_light;
in vec3 in_shadow_map;
in vec2 in_pattern;
out vec4 shade;
void main() {
    vec3 colour = in_light;
#if SHADOWED
    colour = mix(in_shade, in_light, texture(shadows, in_shadow_map));
#endif
#if PATTERNED
    colour *= 2 * texture(pattern, in_pattern).r;
#endif
    shade = vec4(colour, 1);
}"""

_TRUTH_VERTEX = f"""
uniform mat4 next_poses[{MOST_MESHES}];
uniform mat4 next_to_clip;
in vec3 next_position;
out vec4 now, next;
flat out float number;
void main() {{
    gl_Position = now = to_clip * (poses[int(mesh)] * vec4(position, 1));
    next = next_to_clip * (next_poses[int(mesh)] * vec4(next_position, 1));
    number = mesh;
}}"""
_TRUTH_FRAGMENT = """
in vec4 now, next;
flat in float number;
out vec4 truth;
void main() { truth = vec4(next.xy / next.w - now.xy / now.w, now.w, (number + 1) * (next.w > 0 ? 1 : -1)); }
"""


def compiled(vertex: str, fragment: str | None = None, **switches: bool) -> Any:
    head = "#version 330\n" + "".join(f"#define {name} {is_on:d}\n" for name, is_on in switches.items())
    return context().program(head + vertex, fragment and head + fragment)


def set_uniforms(program: Any, **uniforms: Any) -> None:
    """The compiler drops those that a program does not use."""
    for name, value in uniforms.items():
        if (uniform := program.get(name, None)) is not None and isinstance(value, bytes):
            uniform.write(value[: 64 * uniform.array_length])
        elif uniform is not None:
            uniform.value = value


@functools.cache
def shadow_program() -> Any:
    return compiled(_SHADOW_VERTEX)


@functools.cache
def thing_program(outdoors: bool, textured: bool) -> Any:
    return compiled(_PLACE + _THING_VERTEX, _THING_FRAGMENT, OUTDOORS=outdoors, TEXTURED=textured)


@functools.cache
def ground_program(shadowed: bool, patterned: bool) -> Any:
    return compiled(_PLACE + _GROUND_VERTEX, _GROUND_FRAGMENT, SHADOWED=shadowed, PATTERNED=patterned)


@functools.cache
def truth_program() -> Any:
    return compiled(_PLACE + _TRUTH_VERTEX, _TRUTH_FRAGMENT)
