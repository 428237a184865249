/* Opaque geometry, as addon/render/passes/walls.py hands it over. */

ivec2 wall_texel(vec4 box, ivec2 pixel)
{
  return clamp(pixel + ivec2(1.0 - box.xy), ivec2(0), ivec2(box.zw + 1.0));
}

/* Its view depth, or FAR. */
float wall_at(ivec2 pixel)
{
  return texelFetch(walls, wall_texel(wall_box, pixel), 0).x;
}

/* The normal distribution's share below this many deviations, to within 0.0007. */
float share_below(float deviations)
{
  float t = clamp(deviations * (1.0 / THICKNESS), -1.0, 1.0), u = t * t;
  return clamp(0.5 + t * (1.277214 + u * (-2.122408 + u * (2.772017 + u * (-2.073319 + u * 0.646506)))), 0.0, 1.0);
}
