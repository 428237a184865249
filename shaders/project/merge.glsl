/* Merges those of CLUSTER neighbours in space that are too small to tell apart into one Gaussian with the
 * same coverage, mean and spread. */

/* The share of `back` that `front` covers. */
float overlap(Footprint front, Footprint back)
{
  vec3 c = front.covariance + back.covariance;
  vec2 d = front.centre - back.centre;
  float determinant = determinant_of(c);
  float power = (c.z * d.x * d.x - 2.0 * c.y * d.x * d.y + c.x * d.y * d.y) / determinant;
  return min(front.opacity * sqrt(front.determinant / determinant) * exp(-0.5 * power), 1.0);
}

void project_cluster(uint index)
{
  Footprint parts[CLUSTER];
  bool is_small[CLUSTER];
  for (int i = 0; i < CLUSTER; i++) {
    uint row = min(index + uint(i), uint(total - 1));
    uint splat = float_to_index(texelFetch(neighbours, cell(row % uint(count)), 0).x);
    parts[i] = project(row / uint(count), splat);
    is_small[i] = row == index + uint(i) && parts[i].opacity >= MIN_ALPHA &&
                  major_variance(parts[i].covariance) < merge_variance;
  }

  float coverage = 0.0, nearest = CULLED, farthest = -CULLED;
  float weights[CLUSTER];
  Footprint whole = parts[0];
  whole.centre = vec2(0.0);
  whole.colour = whole.covariance = vec3(0.0);
  whole.depth = 0.0;
  for (int i = 0; i < CLUSTER; i++) {
    float weight = parts[i].opacity * sqrt(parts[i].determinant);
    for (int j = 0; j < CLUSTER; j++) {
      bool is_in_front = j < i ? parts[j].depth <= parts[i].depth : parts[j].depth < parts[i].depth;
      weight *= j != i && is_small[j] && is_in_front ? 1.0 - overlap(parts[j], parts[i]) : 1.0;
    }
    weights[i] = is_small[i] ? weight : 0.0;
    if (is_small[i]) {
      coverage += weight;
      whole.centre += weight * parts[i].centre;
      whole.colour += weight * parts[i].colour;
      whole.depth += weight * parts[i].depth;
      nearest = min(nearest, parts[i].depth);
      farthest = max(farthest, parts[i].depth);
    }
  }
  coverage = max(coverage, 1e-9);
  whole.centre /= coverage;
  whole.colour /= coverage;
  whole.depth /= coverage;
  for (int i = 0; i < CLUSTER; i++) {
    vec2 d = parts[i].centre - whole.centre;
    whole.covariance += is_small[i] ? weights[i] / coverage * (parts[i].covariance + d.xxy * d.xyy) : vec3(0.0);
  }
  whole.determinant = determinant_of(whole.covariance);
  whole.opacity = coverage * inversesqrt(whole.determinant);

  /* Splats on different surfaces can line up on the screen, and others may lie between them. */
  float pixels_deep = (farthest - nearest) * 0.5 * size.y * projection[1][1] /
                      (projection[3][3] - projection[2][3] * whole.depth);
  bool is_merged = major_variance(whole.covariance) < merge_variance && abs(pixels_deep) < 2.0 * merge_variance;
  for (int i = 0; i < CLUSTER; i++) {
    Footprint part = parts[i];
    if (is_merged && is_small[i]) {
      part = whole;
      whole.opacity = 0.0;
    }
    if (index + uint(i) < uint(total)) {
      store(index + uint(i), part);
    }
  }
}
